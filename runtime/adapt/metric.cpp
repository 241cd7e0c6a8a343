#include "runtime/adapt/metric.h"

#include <algorithm>

namespace cenote {
namespace {

void stretch(const Metric& metric, std::span<double> vector, bool undo) {
  for (const auto& [direction, factor] : metric.stretches) {
    const std::span<double> covered = vector.first(direction.size());
    math::add_scaled(covered, ((undo ? 1 / factor : factor) - 1) * math::dot(direction, covered),
                     direction);
  }
}

}  // namespace

double WhitenedDensity::to_position(std::span<double> position) {
  stretch(metric_, position, false);
  math::multiply(position, position, metric_.scale);
  return metric_.warp.empty() ? 0 : metric_.warp.apply(position, slopes_);
}

void WhitenedDensity::whiten_gradient(std::span<double> straightened) const {
  math::multiply(straightened, straightened, metric_.scale);
  stretch(metric_, straightened, false);
}

double WhitenedDensity::log_density_gradient(std::span<const double> whitened,
                                             std::span<double> gradient) {
  std::ranges::copy(whitened, position_.begin());
  const double log_jacobian = to_position(position_);
  const double log_density = density_.log_density_gradient(position_, gradient);
  if (!metric_.warp.empty()) {
    math::multiply(gradient, gradient, slopes_.slope);
    math::add_scaled(gradient, 1, slopes_.log_slope_gradient);
  }
  whiten_gradient(gradient);
  return log_density + log_jacobian;
}

double WhitenedDensity::log_density(std::span<const double> whitened) {
  std::ranges::copy(whitened, position_.begin());
  const double log_jacobian = to_position(position_);
  return density_.log_density(position_) + log_jacobian;
}

void WhitenedDensity::whiten(Point& point) const {
  point.log_density += metric_.warp.straighten(point.position, point.gradient);
  std::ranges::transform(point.position, metric_.scale, point.position.begin(), std::divides<>());
  stretch(metric_, point.position, true);
  whiten_gradient(point.gradient);
}

void WhitenedDensity::unwhiten(Point& point) {
  point.log_density -= to_position(point.position);
  stretch(metric_, point.gradient, true);
  for (std::size_t i = 0; i < dimension(); ++i) {
    point.gradient[i] /= metric_.scale[i];
    if (!metric_.warp.empty()) {
      point.gradient[i] = (point.gradient[i] - slopes_.log_slope_gradient[i]) / slopes_.slope[i];
    }
  }
}

}  // namespace cenote
