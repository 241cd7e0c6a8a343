#pragma once

#include <vector>

#include "cenote/runtime/point.h"
#include "cenote/support/density.h"

namespace cenote {

/// Where a climb ended.
struct Peak {
  Point point;
  Vector scale;            // roughly each coordinate's sd there, given the others
  bool is_summit = false;  // or the climb stalled, or ran out of gradients
  std::size_t gradients = 0;
  /// The height times the width along each coordinate: right to about a nat a dimension. Unlike
  /// the height, it does not grow on the way down a funnel.
  double rough_log_mass = 0;
};

/// Maximises the density by L-BFGS, from a point at which it is finite. The coordinates in `held`
/// stay where they are.
Peak climb(Density& density, Point start, std::size_t most_gradients,
           const std::vector<std::size_t>& held = {});

/// Whether the straight way up from `lower` leads through a valley that a chain seldom crosses.
bool lies_apart(Density& density, const Peak& lower, const Peak& higher);

/// Laplace's approximation of a summit's mass, from differences of gradients, without its factor of
/// 2 pi. NaN if the density does not curve down in every direction.
double laplace_log_mass(Density& density, const Peak& peak);

}  // namespace cenote
