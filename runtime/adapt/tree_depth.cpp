#include "runtime/adapt/tree_depth.h"

#include <cmath>

namespace cenote {
namespace {

/// Even if all coordinates mix well, the largest of dozens of estimated autocorrelations reaches
/// about 0.3 by chance.
constexpr double slow_autocorrelation = 0.35;
constexpr double fewest_draws = 100;

/// A deeper tree already runs past the U-turn of the quick coordinates.
constexpr std::size_t deepest_shallow_tree = 3;

}  // namespace

void DepthLearner::observe(std::span<const double> position, std::size_t tree_depth) {
  for (std::size_t i = 0; i < position.size(); ++i) {
    positions_[i].add(position[i]);
    if (!last_.empty()) {
      jumps_[i] += (position[i] - last_[i]) * (position[i] - last_[i]);
    }
  }
  last_.assign(position.begin(), position.end());
  depths_.add(static_cast<double>(tree_depth));
}

std::size_t DepthLearner::least_depth() const {
  const auto usual = static_cast<std::size_t>(std::lround(depths_.mean()));
  if (depths_.count() < fewest_draws || usual > deepest_shallow_tree) {
    return 0;
  }
  for (std::size_t i = 0; i < jumps_.size(); ++i) {
    const double autocorrelation = 1 - jumps_[i] / (2 * depths_.count() * positions_[i].variance());
    if (autocorrelation > slow_autocorrelation) {
      return usual + 1;
    }
  }
  return 0;
}

}  // namespace cenote
