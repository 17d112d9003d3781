// The one count: for the final score, for two passes in the search, and for self-play's labels.
#pragma once

#include "rules/game.h"
#include "rules/status.h"

namespace kosumi {

struct Count {
  PointSet dead;
  PointSet seki;    // living stones
  Owners owners{};  // once the dead stones are off
  // Whether the borders are closed. If not, the score means little.
  bool settled = false;
  // Whether a player who has not just passed has yet to try to live in the other's area.
  bool has_room_to_invade = false;
  float score = 0;      // Black's, komi included
  float expected = 0;   // the same, once the dame are shared out and what is in doubt is weighed
  int defences = 0;     // Black's less White's, that territory is charged for; it is part of both
  float group_tax = 0;  // Black's less White's; it is part of both
  // Where the player to move may play: on a dame that matters, and to take or save stones.
  PointSet dame, urgent;
};

// With `capture_all`, dead stones are alive after two passes.
Count count(const Game& game, const Ownership& ownership, bool capture_all, Reader& reader);

}  // namespace kosumi
