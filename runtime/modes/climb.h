#pragma once

#include <cmath>
#include <vector>

#include "runtime/point.h"
#include "support/density.h"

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
  double log_mass = NAN;  // Laplace's, once it is weighed; without its factors of 2 pi
};

/// Maximises the density by L-BFGS, from a point at which it is finite. The coordinates in `held`
/// stay where they are. A climb that finds no summit, as on its way down a funnel, gives the place
/// with the most mass that it passed.
Peak climb(Density& density, Point start, std::size_t most_gradients,
           const std::vector<std::size_t>& held = {});

/// Whether the straight way up from `lower` leads through a valley that a chain seldom crosses.
bool lies_apart(Density& density, const Peak& lower, const Peak& higher);

/// Measures a summit's curvature by differences of gradients, and sets its `log_mass` and `scale`
/// from that. If the density does not curve down in every direction, it is no summit after all.
void weigh(Density& density, Peak& peak);

}  // namespace cenote
