#pragma once

#include <algorithm>
#include <cmath>

#include "math/vectors.h"
#include "support/density.h"

namespace cenote {

struct Point {
  explicit Point(std::size_t dimension = 0) : position(dimension), gradient(dimension) {}

  /// Fills in the rest from the position. Returns whether all of it is finite.
  bool evaluate(Density& density) {
    log_density = density.log_density_gradient(position, gradient);
    return std::isfinite(log_density) &&
           std::ranges::all_of(gradient, [](double slope) { return std::isfinite(slope); });
  }

  /// A move that does not need them may leave the gradient unknown, or the density too.
  void forget_gradient() {
    if (!gradient.empty()) {
      gradient[0] = NAN;
    }
  }
  void forget_density() {
    forget_gradient();
    log_density = NAN;
  }
  void require_gradient(Density& density) {
    if (!gradient.empty() && std::isnan(gradient[0])) {
      evaluate(density);
    }
  }
  void require_density(Density& density) {
    if (std::isnan(log_density)) {
      log_density = density.log_density(position);
    }
  }

  Vector position;
  Vector gradient;
  double log_density = 0;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(position, gradient, log_density);
  }
};

}  // namespace cenote
