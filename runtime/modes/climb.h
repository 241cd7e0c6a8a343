#pragma once

#include <cmath>
#include <vector>

#include "runtime/point.h"
#include "support/density.h"

namespace cenote {

/// The point at which a maximisation of the density ended.
struct Peak {
  Point point;
  Vector scale;            // roughly each coordinate's sd there, given the others
  bool is_summit = false;  // false if the climb stalled, or ran out of gradients
  std::size_t gradients = 0;
  /// The log of the density times the width along each coordinate, which is right to about one nat
  /// a dimension. Unlike the density, it does not grow on the way into the neck of a funnel.
  double rough_log_mass = 0;
  double log_mass = NAN;  // Laplace's approximation, without its 2 pi; set by `weigh`
};

/// Maximises the density by L-BFGS, from a point at which it is finite. The coordinates in `held`
/// stay where they are. A climb that finds no summit, as on its way down a funnel, gives the place
/// with the most mass that it passed.
Peak climb(Density& density, Point start, std::size_t most_gradients,
           const std::vector<std::size_t>& held = {});

/// The same for a function that is no density, and so has no mass: it gives where it ended.
Peak climb_to_highest(Density& function, Point start, std::size_t most_gradients);

/// Whether the straight line from `lower` to `higher` crosses a valley so deep that a chain would
/// seldom pass it.
bool lies_apart(Density& density, const Peak& lower, const Peak& higher);

/// Finds the Hessian at a peak by finite differences of the gradient, and sets `log_mass` and
/// `scale` from it. If the Hessian is not negative definite, it clears `is_summit` instead.
void weigh(Density& density, Peak& peak);

}  // namespace cenote
