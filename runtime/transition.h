#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace cenote {

/// What happened in one transition. A move that builds no tree leaves the tree's fields at zero.
struct TransitionStats {
  double log_density = 0;  // the chain fills it in
  double acceptance_rate = 0;
  double step_size = 0;
  std::size_t tree_depth = 0;
  std::size_t steps = 0;  // gradients, so each part of a divided step counts
  bool diverged = false;
  double energy = 0;
  bool moved = false;
  std::size_t divided_steps = 0;
  bool was_irreversible = false;  // a divided step that cannot be retraced ended the trajectory
};

/// Two transitions as one. The acceptance rate is that of all their steps. The step and energy are
/// the first that there are.
inline TransitionStats combined(TransitionStats stats, const TransitionStats& later) {
  if (stats.steps == 0 && later.steps > 0) {
    stats.step_size = later.step_size;
    stats.energy = later.energy;
  }
  stats.steps += later.steps;
  if (later.steps > 0) {
    stats.acceptance_rate +=
        (later.acceptance_rate - stats.acceptance_rate) * later.steps / stats.steps;
  }
  stats.tree_depth = std::max(stats.tree_depth, later.tree_depth);
  stats.diverged = stats.diverged || later.diverged;
  stats.divided_steps += later.divided_steps;
  stats.was_irreversible = stats.was_irreversible || later.was_irreversible;
  return stats;
}

/// Metropolis's rule, for a proposal that raises the energy by so much. What is not finite is
/// refused.
inline double acceptance_probability(double energy_error) {
  return std::isfinite(energy_error) ? std::exp(-std::max(energy_error, 0.0)) : 0;
}

}  // namespace cenote
