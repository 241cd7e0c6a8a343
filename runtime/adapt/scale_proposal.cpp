#include "runtime/adapt/scale_proposal.h"

#include <algorithm>
#include <numeric>

namespace cenote {

ScaleProposal::ScaleProposal(std::size_t size)
    : means_(size), variances_(size, 4.0), widths_(size) {
  if (size > 0) {
    fit();
  }
}

/// Each draw counts for more than those before it, so that the chain's start is forgotten.
void ScaleProposal::observe(std::span<const double> values) {
  const double weight = 3 / (++count_ + 8);
  for (std::size_t i = 0; i < means_.size(); ++i) {
    const double distance = values[i] - means_[i];
    means_[i] += weight * distance;
    variances_[i] = (1 - weight) * (variances_[i] + weight * distance * distance);
  }
  fit();
}

double ScaleProposal::log_volume() const {
  return std::transform_reduce(widths_.begin(), widths_.end(), 0.0, std::plus<>(),
                               [](double width) { return std::log(width); });
}

/// While few draws are known, both proposals reach further. A stuck element then gets loose.
void ScaleProposal::fit() {
  constexpr double width_in_sds = 0.8;
  constexpr double widest_reach = 20;
  const double doubt = 4 / (count_ + 4);
  for (std::size_t i = 0; i < means_.size(); ++i) {
    widths_[i] = width_in_sds * std::sqrt(variances_[i] + doubt * doubt);
  }
  const double largest = math::range_of(means_)[1];
  // The logarithm of a gamma variate of a small shape is usually far below all that matters.
  lowest_ = std::max(math::mean(means_), largest - widest_reach) - 12 * doubt * doubt;
  highest_ = largest + 2 + 12 * doubt;
}

}  // namespace cenote
