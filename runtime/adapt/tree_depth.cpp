#include "runtime/adapt/tree_depth.h"

#include <cmath>

namespace cenote {
namespace {

/// Even if all coordinates mix well, the largest of dozens of estimated autocorrelations reaches
/// about 0.3 by chance.
constexpr double slow_autocorrelation = 0.35;
constexpr double lagging_autocorrelation = 0.6;
constexpr double fewest_draws = 100;

/// A deeper tree already runs past the U-turn of the quick coordinates.
constexpr std::size_t deepest_shallow_tree = 3;

}  // namespace

void DepthLearner::observe(std::span<const double> position, std::size_t tree_depth) {
  autocorrelation_.observe(position);
  depths_.add(static_cast<double>(tree_depth));
}

std::size_t DepthLearner::usual_depth() const {
  return static_cast<std::size_t>(std::lround(depths_.mean()));
}

bool DepthLearner::has_shallow_trees() const {
  return depths_.count() >= fewest_draws && usual_depth() <= deepest_shallow_tree;
}

std::size_t DepthLearner::least_depth() const {
  return has_shallow_trees() && autocorrelation_.largest() > slow_autocorrelation
             ? usual_depth() + 1
             : 0;
}

bool DepthLearner::has_lagging_coordinate() const {
  return autocorrelation_.largest() >= lagging_autocorrelation;
}

}  // namespace cenote
