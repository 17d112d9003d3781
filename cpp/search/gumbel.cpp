#include "search/gumbel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

namespace kosumi {
namespace {

constexpr std::size_t kMostContenders = 16;
// A move's logit gains (kVisitOffset + the most visits) * kValueScale times its utility.
constexpr float kVisitOffset = 50;
constexpr float kValueScale = 0.15f;
// Each target builds on the last policy, which would otherwise grow sharper without end.
constexpr float kTargetPriorTemperature = 1.25f;

float logit_of(const MoveSummary& move) { return std::log(move.prior + 1e-30f); }

}  // namespace

GumbelRoot::GumbelRoot(Search& search, const Board& board, int visits, float noise, Random& random)
    : search_(search),
      random_(random),
      size_(board.size()),
      answers_a_pass_(board.passes_in_a_row() > 0),
      visits_left_(visits - 1),
      noise_(noise),
      round_{kNoPoint} {}

bool GumbelRoot::gather(Batch& batch) {
  const std::size_t before = batch.size();
  while (!decided_ && batch.size() == before) {
    if (round_.empty()) {
      plan_round();
    } else {
      search_.allow(1, round_.back());
      round_.pop_back();
      search_.gather(batch, 1);
    }
  }
  return !decided_;
}

void GumbelRoot::draw_contenders() {
  for (const MoveSummary& move : summary_.moves) {
    const float noisy_logit = logit_of(move) + noise_ * random_.gumbel();
    // Ending the game is always tried, or a network that never passes could not learn to.
    const bool ends_game = answers_a_pass_ && move.move == size_ * size_;
    contenders_.push_back({move.move, noisy_logit, ends_game ? 1e9f : noisy_logit});
  }
  std::ranges::stable_sort(contenders_, std::greater{}, &Contender::score);
  const std::size_t affordable = std::clamp<std::size_t>(visits_left_ / 3, 2, kMostContenders);
  contenders_.resize(std::min(contenders_.size(), affordable));
}

void GumbelRoot::plan_round() {
  summary_ = search_.summary(1);
  const bool is_first = contenders_.empty();
  if (is_first) draw_contenders();
  const float scale = value_scale();
  for (Contender& contender : contenders_) {
    contender.score = contender.noisy_logit + scale * find(contender.move)->utility;
  }
  std::ranges::stable_sort(contenders_, std::greater{}, &Contender::score);
  if (!is_first) contenders_.resize((contenders_.size() + 1) / 2);

  const int count = static_cast<int>(contenders_.size());
  if (count == 1 || visits_left_ < count) {
    decided_ = true;
    return;
  }
  const int rounds_left = std::bit_width(contenders_.size() - 1);
  const int each = std::max(1, visits_left_ / (rounds_left * count));
  for (const Contender& contender : contenders_) {
    round_.insert(round_.end(), each, point_of(contender.move, size_));
  }
  visits_left_ -= each * count;
}

float GumbelRoot::value_scale() const {
  const auto most = std::ranges::max_element(summary_.moves, {}, &MoveSummary::visits)->visits;
  return (kVisitOffset + static_cast<float>(most)) * kValueScale;
}

const MoveSummary* GumbelRoot::find(Move move) const {
  const auto found = std::ranges::find(summary_.moves, move, &MoveSummary::move);
  return found == summary_.moves.end() ? nullptr : &*found;
}

SearchTarget GumbelRoot::target() const {
  // An untried move is taken to be as good as the policy's own choice among the tried ones.
  float mass = 1e-20f, expected = mass * summary_.root.utility;
  for (const MoveSummary& move : summary_.moves) {
    if (move.visits > 0) mass += move.prior, expected += move.prior * move.utility;
  }
  const float scale = value_scale();
  std::vector<std::pair<float, Move>> improved;
  for (const MoveSummary& move : summary_.moves) {
    const float utility = move.visits > 0 ? move.utility : expected / mass;
    improved.emplace_back(logit_of(move) / kTargetPriorTemperature + scale * utility, move.move);
  }
  std::ranges::sort(improved, std::greater{});
  improved.resize(std::min<std::size_t>(improved.size(), SearchTarget::kMoves));
  float total = 0;
  for (const auto& [logit, move] : improved) total += std::exp(logit - improved[0].first);

  SearchTarget target{chosen().winrate, chosen().lead, {}, {}};
  for (std::size_t index = 0; index < improved.size(); ++index) {
    const float share = std::exp(improved[index].first - improved[0].first) / total;
    target.moves[index] = static_cast<std::uint16_t>(improved[index].second);
    target.policy[index] = static_cast<std::uint8_t>(255 * share + 0.5f);
  }
  return target;
}

}  // namespace kosumi
