#include "search/ending.h"

#include <algorithm>
#include <cmath>

namespace kosumi {
namespace {

// Nothing is counted until the mean certainty of ownership passes this.
constexpr float kNearlyOver = 0.8f;
// A position below the root gets this part of the root's effort, and what the root has proved.
constexpr int kLeafShare = 64;
// Added to the ownership of the root's owner. A network takes fright at any stone just played.
constexpr float kInertia = 0.5f;
// A gain of this many points is half of the most that any can be worth.
constexpr float kHalfGain = 3;
// In utility, where a point is 0.25. Moves that change nothing rank below the pass, and that below
// the dame. To take or save stones is worth a point of territory.
constexpr float kPassBonus = 0.14f, kDameBonus = 0.28f, kUrgentBonus = 0.55f;
constexpr float kOpenPassPenalty = 0.5f;

float certainty_of(const Ownership& ownership, int area) {
  float sum = 0;
  for (Move move = 0; move < area; ++move) sum += std::abs(ownership[move]);
  return sum / area;
}

void normalise(std::vector<Candidate>& priors) {
  float total = 1e-30f;
  for (Candidate move : priors) total += move.prior;
  for (Candidate& move : priors) move.prior /= total;
}

}  // namespace

Ending::Ending(bool capture_all, int effort, const Game& root, const Ownership& ownership,
               bool wants_to_pass)
    : capture_all_(capture_all), effort_(effort), ownership_(ownership) {
  if (certainty_of(ownership, root.board().area()) < kNearlyOver) return;
  // A player who passes has seen the end, even where a misjudged group hides it from the count.
  const bool is_asked = wants_to_pass || root.board().passes_in_a_row();
  Reader no_reading;
  if (!is_asked && !count(root, ownership, false, no_reading).settled) return;
  reader_ = {effort / 4, effort};
  count_ = count(root, ownership, false, reader_);
  settled_ = (count_.settled || is_asked) && !count_.has_room_to_invade;
  if (!settled_ || !capture_all) return;
  // Dead stones must come off, even if both players have already passed.
  const Board& board = root.board();
  (count_.dead & Stones(board)[opponent(board.to_move())]).beside().for_each([&](Point point) {
    if (board.is_legal(point)) count_.urgent.add(point);
  });
}

std::optional<Outcome> Ending::counted(const Game& game, const Ownership* ownership) const {
  const bool is_over = game.board().passes_in_a_row() >= 2, is_exact = is_over && capture_all_;
  static constexpr Ownership kBlank{};
  if (!ownership) ownership = is_exact ? &kBlank : ownership_ ? &*ownership_ : nullptr;
  if (!ownership) return std::nullopt;
  if (!settled_ && !is_exact && certainty_of(*ownership, game.board().area()) < kNearlyOver) {
    return std::nullopt;
  }
  const int effort = is_exact ? 0 : effort_ / kLeafShare;
  Reader reader{effort, effort, &reader_};
  Ownership steadied = *ownership;
  for (Move move = 0; settled_ && move < game.board().area(); ++move) {
    steadied[move] = std::clamp(steadied[move] + kInertia * count_.owners[move], -1.f, 1.f);
  }
  const Count found = count(game, steadied, capture_all_, reader);
  const bool is_result = is_over && found.settled;
  const float lead = is_result ? found.score : found.expected;
  if (settled_) {
    const float gain = (lead - count_.expected) / kHalfGain;
    return Outcome{gain / (1 + std::abs(gain)), lead};
  }
  if (!is_result) return std::nullopt;
  return Outcome::of_result(lead);
}

void Ending::reshape(std::vector<Candidate>& priors) const {
  const auto pass = std::ranges::find(priors, kPass, &Candidate::point);
  const auto share_out = [&](const PointSet& points, float share) {
    float mass = 0;
    // The policy may be blind to them all.
    const auto odds = [&](Candidate move) { return points.has(move.point) * (move.prior + 1e-3f); };
    for (Candidate move : priors) mass += odds(move);
    for (Candidate& move : priors) move.prior += mass ? share * odds(move) / mass : 0;
    return mass > 0;
  };
  if (settled_) {
    // A policy that is sure of the pass would leave no visits for anything else.
    pass->prior = 0;
    normalise(priors);
    const bool has_work = share_out(count_.urgent, 0.7f) + share_out(count_.dame, 0.7f);
    pass->prior = has_work ? 0.3f : 1;
  } else if (priors.size() > 1) {
    float top = 0;
    for (Candidate move : priors) top = move.point == kPass ? top : std::max(top, move.prior);
    if (pass->prior <= top) return;
    pass->prior = top / 2;
  }
  normalise(priors);
}

float Ending::bonus(Point move) const {
  if (!settled_) return move == kPass ? -kOpenPassPenalty : 0;
  if (move == kPass) return kPassBonus;
  return count_.urgent.has(move) ? kUrgentBonus : count_.dame.has(move) ? kDameBonus : 0;
}

}  // namespace kosumi
