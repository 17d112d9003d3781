#include "rules/count.h"

#include <algorithm>
#include <cmath>

#include "rules/dame.h"

namespace kosumi {
namespace {

// A point of someone's area is in doubt where its ownership is under this.
constexpr float kSureEnough = 0.3f;
// The borders are closed while no more than this share of the board is in doubt.
constexpr float kMostDoubt = 0.08f;
// Territory is a framework if it has more points than this for each stone around it. A player
// with no living stone tries a tighter one too, and nobody is first to pass while half the board
// is held so loosely.
constexpr int kFramework = 5, kLastHope = 2;
constexpr int kLargestSingleEye = 6;

class Counter {
 public:
  Counter(const Game& game, const Ownership& ownership, Status status)
      : game_(game),
        board_(game.board()),
        ownership_(ownership),
        stones_(board_),
        status_(std::move(status)),
        living_(stones_.both() - status_.dead) {
    const PointSet space = stones_[kEmpty] | status_.dead;
    const PointSet black = of(kBlack, living_).spread(space);
    const PointSet white = of(kWhite, living_).spread(space);
    areas_ = {space - (black - white) - (white - black), black - white, white - black};
    doubtful_ = PointSet::where(board_, [&](Point point) {
      return !areas_[kEmpty].has(point) && !status_.proved.has(point) &&
             owner(point) * leaning(point) < kSureEnough;
    });
    const PointSet shared = of(kBlack, status_.seki).beside() & of(kWhite, status_.seki).beside();
    const PointSet dame = of(kEmpty, areas_[kEmpty]);
    filling_ =
        fill_dame(board_, living_ - status_.seki, {dame - shared, areas_[kBlack], areas_[kWhite]});
    filling_.unfilled |= dame & shared;
  }

  Count run() const {
    const Rules& rules = game_.rules;
    const Colour player = board_.to_move(), other = opponent(player);
    const PointSet seki = groups_in_seki(), &neutral = areas_[kEmpty];
    Count count;
    count.dead = status_.dead;
    count.seki = seki & living_;
    board_.for_each_point([&](Point point) {
      count.owners[move_of(point, board_.size())] = static_cast<std::int8_t>(owner(point));
    });
    count.settled = has_closed_borders();
    count.has_room_to_invade =
        has_room_for(player) ||
        (!board_.passes_in_a_row() && (has_room_for(other) || has_vast_framework()));
    count.group_tax = rules.tax == Tax::kAll ? group_tax(seki, count.settled) : 0;

    int points = balance(stones_.all());
    count.defences = rules.territory ? balance(filling_.defences - seki) : 0;
    if (rules.territory) points -= board_.stone_balance() + count.defences;
    if (rules.tax != Tax::kNone) points -= balance(seki - living_);
    const bool has_button = rules.button && game_.button_taker() == kEmpty;
    count.score = points - game_.komi() - count.group_tax + 0.5f * has_button * sign(player);

    const PointSet filled = of(kEmpty, neutral) - filling_.unfilled;
    const PointSet between = of(kBlack, living_).beside() & of(kWhite, living_).beside();
    count.expected = count.score;
    if (!rules.territory && !has_button)
      count.expected += (filled & between).size() % 2 * sign(player);
    (doubtful_ | (neutral - between - filling_.unfilled)).for_each([&](Point point) {
      count.expected += leaning(point) - owner(point);
    });

    PointSet urgent = filling_.urgent[player] | status_.key_moves[player];
    // Dead stones on neutral points are in a ko, or wait to be taken. A self-atari saves none.
    ((status_.dead & neutral).beside() & neutral).for_each([&](Point point) {
      if (is_safe(board_, point) || (board_.is_legal(point) && board_.captures_by(point)))
        urgent.add(point);
    });
    urgent.for_each([&](Point point) {
      if (board_.is_legal(point)) count.urgent.add(point);
    });
    // Under territory rules the dame are worth nothing, and the opponent's pass declines them.
    filled.for_each([&](Point point) {
      if (!(rules.territory && board_.passes_in_a_row()) && is_safe(board_, point))
        count.dame.add(point);
    });
    return count;
  }

 private:
  PointSet of(Colour colour, const PointSet& points) const { return points & stones_[colour]; }
  int owner(Point point) const { return areas_[kBlack].has(point) - areas_[kWhite].has(point); }
  float leaning(Point point) const { return ownership_[move_of(point, board_.size())]; }
  int balance(const PointSet& points) const {
    return (points & areas_[kBlack]).size() - (points & areas_[kWhite]).size();
  }

  // With their eyes. They lack two eyes, and share with such a group a point that nobody can fill.
  PointSet groups_in_seki() const {
    std::array<PointSet, 3> needy;
    for (Colour colour : {kBlack, kWhite}) {
      areas_[colour].for_each_part(filling_.unfilled.beside() | status_.seki, [&](PointSet group) {
        const PointSet eyes = group - living_;
        const bool has_two = eyes && PointSet(eyes.first()).spread(eyes) != eyes;
        // What has been read out may have false eyes.
        const bool is_read = group & status_.seki && eyes.size() <= 2 * kLargestSingleEye;
        if (is_read || (!has_two && eyes.size() <= kLargestSingleEye)) needy[colour] |= group;
      });
    }
    const auto reach = [&](Colour colour) { return needy[colour].spread(filling_.unfilled); };
    const PointSet shared = reach(kBlack) & reach(kWhite);
    PointSet seki;
    for (Colour colour : {kBlack, kWhite}) {
      seki |= ((shared.beside() | status_.seki) & needy[colour]).spread(needy[colour]);
    }
    return seki;
  }

  bool has_closed_borders() const {
    if (!living_ || (areas_[kEmpty] - living_.beside()).size() > 2) return false;
    // Dame are shared out, so a region that leans to one side is territory with a gap.
    bool has_gap = false;
    areas_[kEmpty].for_each_part([&](const PointSet& region) {
      float sum = 0;
      (region - filling_.unfilled).for_each([&](Point point) { sum += leaning(point); });
      has_gap |= std::abs(sum) > 2.5f + 0.1f * region.size();
    });
    return !has_gap && doubtful_.size() <= kMostDoubt * board_.area() &&
           !has_framework(kBlack, kFramework) && !has_framework(kWhite, kFramework);
  }

  bool has_room_for(Colour invader) const {
    const Colour holder = opponent(invader);
    if (of(invader, living_)) return has_framework(holder, kFramework);
    // A wall between two thin territories counts for both, so the whole board is measured too.
    return has_framework(holder, kLastHope) ||
           (areas_[holder] - living_).size() > kLastHope * living_.size();
  }

  bool has_vast_framework() const {
    const int half = board_.area() / 2;
    return has_framework(kBlack, kLastHope, half) || has_framework(kWhite, kLastHope, half);
  }

  bool has_framework(Colour colour, int points_a_stone, int larger_than = 0) const {
    bool found = false;
    (areas_[colour] - living_).for_each_part([&](const PointSet& region) {
      found |= region.size() >
               std::max(larger_than, points_a_stone * (region.beside() & living_).size());
    });
    return found;
  }

  // Two points for each group that is not in seki. Until the borders close, ownership joins them.
  float group_tax(const PointSet& seki, bool settled) const {
    float tax = 0;
    for (Colour colour : {kBlack, kWhite}) {
      const PointSet likely = PointSet::where(
          board_, [&](Point point) { return sign(colour) * leaning(point) > kSureEnough; });
      (settled ? areas_[colour] - seki : likely)
          .for_each_part(stones_[colour], [&](const PointSet&) { tax += 2.f * sign(colour); });
    }
    return tax;
  }

  const Game& game_;
  const Board& board_;
  const Ownership& ownership_;
  const Stones stones_;
  const Status status_;
  const PointSet living_;
  // By Colour: living stones and what they alone surround, and under kEmpty the neutral points.
  std::array<PointSet, 3> areas_;
  PointSet doubtful_;
  DameFilling filling_;
};

}  // namespace

Count count(const Game& game, const Ownership& ownership, bool capture_all, Reader& reader) {
  Status status = status_of(game.board(), ownership, game.rules.territory, reader);
  if (capture_all && game.board().passes_in_a_row() >= 2) {
    Count found = Counter(game, ownership, {{}, status.seki, {}, {}}).run();
    found.settled = true;
    return found;
  }
  return Counter(game, ownership, std::move(status)).run();
}

}  // namespace kosumi
