#include "cenote/runtime/adapt/metric.h"

#include <algorithm>

namespace cenote {
namespace {

void stretch(const std::vector<Stretch>& stretches, std::span<double> vector, bool undo) {
  for (const auto& [direction, factor] : stretches) {
    math::add_scaled(vector, ((undo ? 1 / factor : factor) - 1) * math::dot(direction, vector),
                     direction);
  }
}

}  // namespace

void Metric::to_position(std::span<const double> whitened, std::span<double> position) const {
  std::ranges::copy(whitened, position.begin());
  stretch(stretches, position, false);
  math::multiply(position, position, scale);
}

void Metric::whiten_position(std::span<const double> position, std::span<double> whitened) const {
  std::ranges::transform(position, scale, whitened.begin(), std::divides<>());
  stretch(stretches, whitened, true);
}

void Metric::whiten_gradient(std::span<double> gradient) const {
  math::multiply(gradient, gradient, scale);
  stretch(stretches, gradient, false);
}

void Metric::unwhiten_gradient(std::span<double> gradient) const {
  stretch(stretches, gradient, true);
  std::ranges::transform(gradient, scale, gradient.begin(), std::divides<>());
}

double WhitenedDensity::log_density_gradient(std::span<const double> whitened,
                                             std::span<double> gradient) {
  metric_.to_position(whitened, position_);
  const double log_density = density_.log_density_gradient(position_, gradient);
  metric_.whiten_gradient(gradient);
  return log_density;
}

}  // namespace cenote
