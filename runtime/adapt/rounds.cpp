#include "runtime/adapt/rounds.h"

#include <algorithm>
#include <cmath>

namespace cenote {
namespace {

constexpr std::size_t fewest_draws = 40;
constexpr double most_rounds = 32;
/// A chain that needs no more finds the posterior with one round an iteration.
constexpr std::size_t few_rounds = 8;

/// Among thousands of effects, a few seem slow by chance.
double nearly_largest(const Autocorrelation& draws) {
  constexpr std::size_t one_in = 200;
  Vector values(draws.dimension());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::fmax(draws.of(i), 0);
  }
  const auto chosen = values.begin() + std::ssize(values) / one_in;
  std::ranges::nth_element(values, chosen, std::greater<>());
  return *chosen;
}

}  // namespace

std::size_t RoundLearner::rounds_needed() const {
  const double correlation =
      std::min(std::max(of_others_.largest(), nearly_largest(of_whole_)), 0.999);
  const double time = (1 + correlation) / (1 - correlation);
  return static_cast<std::size_t>(std::min(std::ceil(rounds_ * time / target_), most_rounds));
}

void RoundLearner::observe(std::span<const double> others, std::span<const double> whole) {
  if (++seen_ < warmup_ / 4 || warmup_ / 4 < fewest_draws) {
    return;
  }
  if (seen_ == warmup_) {
    rounds_ = rounds_needed();
    of_others_ = of_whole_ = Autocorrelation();  // they would be most of a checkpoint
    return;
  }
  const bool needs_more = seen_ == warmup_ / 2 && rounds_needed() > few_rounds;
  if (needs_more) {
    rounds_ = rounds_needed();
  }
  if (needs_more || seen_ == warmup_ / 4) {
    of_others_ = Autocorrelation(others.size());
    of_whole_ = Autocorrelation(whole.size());
  }
  of_others_.observe(others);
  of_whole_.observe(whole);
}

}  // namespace cenote
