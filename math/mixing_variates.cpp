#include "math/mixing_variates.h"

#include <cmath>

namespace cenote::math {

/// By Marsaglia and Tsang's method (2000): the cube of a normal, which is seldom refused.
double quick_gamma(Rng& rng, double shape) {
  if (shape <= 0 || !std::isfinite(shape)) {
    return NAN;
  }
  if (shape == 0.5) {
    const double normal = rng.normal();
    return normal * normal / 2;
  }
  if (shape < 1) {
    const double larger = quick_gamma(rng, shape + 1);
    return larger * std::exp(-rng.exponential() / shape);
  }
  const double centre = shape - 1.0 / 3;
  const double spread = 1 / std::sqrt(9 * centre);
  while (true) {
    const double normal = rng.normal();
    const double root = 1 + spread * normal;
    const double cube = root * root * root;
    const double square = normal * normal;
    const double uniform = rng.uniform();
    if (root > 0 && (uniform < 1 - 0.0331 * square * square ||
                     std::log(uniform) < square / 2 + centre * (1 - cube + std::log(cube)))) {
      return centre * cube;
    }
  }
}

double student_precision_given(Rng& rng, double half_freedom, double z) {
  return quick_gamma(rng, half_freedom + 0.5) / (half_freedom + z * z / 2);
}

/// Its inverse is inverse Gaussian. This is the method of Michael, Schucany and Haas (1976), in
/// terms of the variance, so that z may be 0.
double laplace_variance_given(Rng& rng, double z) {
  const double size = std::abs(z);
  const double normal = rng.normal();
  const double square = normal * normal;
  const double larger = size + square / 2 + std::sqrt(square * (size + square / 4));
  return rng.uniform() * (larger + size) < larger ? larger : size * size / larger;
}

}  // namespace cenote::math
