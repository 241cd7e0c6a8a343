#include "analysis/evaluation/score.h"

#include <algorithm>
#include <cmath>

namespace cenote {
namespace {

/// E|X - y| - E|X - X'| / 2, without the bias that pairs of a draw with itself would give. As one
/// sum of positive terms, since the two would cancel all their digits under heavy tails.
double crps(std::span<const double> sorted, double y) {
  const std::size_t count = sorted.size();
  if (count == 1) {
    return std::abs(sorted[0] - y);
  }
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t farther_out = sorted[i] > y ? count - 1 - i : i;
    total += farther_out > 0 ? farther_out * std::abs(sorted[i] - y) : 0;
  }
  return 2 * total / (count * (count - 1.0));
}

}  // namespace

void Scorer::add(std::span<double> draws, double y) {
  std::ranges::sort(draws);
  const std::size_t count = draws.size();
  const std::size_t in_a_tail =
      (count + 1) / 20;  // of the gaps between draws, which are equally likely
  const bool is_covered =
      in_a_tail > 0 && draws[in_a_tail - 1] <= y && y <= draws[count - in_a_tail];
  covered_ += in_a_tail > 0 ? static_cast<double>(is_covered) : std::nan("");
  ++rows_;
  if (y != 0) {
    relative_crps_ += crps(draws, y) / std::abs(y);
    relative_error_ += std::abs((draws[count / 2] + draws[(count - 1) / 2]) / 2 - y) / std::abs(y);
    ++nonzero_rows_;
  }
}

Score Scorer::score() const {
  return {100 * relative_crps_ / nonzero_rows_, 100 * relative_error_ / nonzero_rows_,
          covered_ / rows_};
}

}  // namespace cenote
