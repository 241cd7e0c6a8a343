#include "analysis/evaluation/splits.h"

#include <algorithm>
#include <numeric>

#include "math/random.h"

namespace cenote {

Splits::Splits(Partition settings, std::size_t options, double held_back, std::uint64_t seed)
    : settings_(std::move(settings)), options_(options), held_back_(held_back), seed_(seed) {}

std::size_t Splits::rows_a_setting(double alpha) const {
  constexpr double rounding = 1e-9;  // a third of three options is one row
  const auto all_rows = static_cast<double>(settings_.class_of_row.size());
  return static_cast<std::size_t>(std::clamp(alpha * options_ + rounding, 1.0, all_rows));
}

Split Splits::at(std::size_t repetition, double alpha) const {
  std::vector<std::size_t> order(settings_.class_of_row.size());
  std::iota(order.begin(), order.end(), 0);
  Rng(seed_, Rng::Purpose::Splits, repetition).shuffle(order);
  std::vector<std::size_t> taken(settings());
  Split split;
  for (const std::size_t row : order) {
    const std::size_t rank = taken[settings_.class_of_row[row]]++;
    if (rank < rows_a_setting(alpha)) {
      split.training.push_back(row);
    }
    if (rank >= rows_held_back()) {
      split.test.push_back(row);
    }
  }
  std::ranges::sort(split.training);
  std::ranges::sort(split.test);
  return split;
}

}  // namespace cenote
