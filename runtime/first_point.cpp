#include "runtime/first_point.h"

#include <cmath>

namespace cenote {
namespace {

Point find_start(Density& density, Rng& rng) {
  constexpr int tries = 50;
  Point point(density.dimension());

  for (const double radius : start_radii) {
    for (int i = 0; i < tries; ++i) {
      for (double& coordinate : point.position) {
        coordinate = radius * (2 * rng.uniform() - 1);
      }
      if (point.evaluate(density)) {
        return point;
      }
    }
  }
  throw NoStartingPoint();
}

/// On the wall of an exponential the gradient is so large that the first steps throw a chain out
/// of reach. Halving the position there gains more than it ever does on a normal's slope.
Point away_from_walls(Density& density, Point point) {
  constexpr double astronomically_low = -1e4;
  while (point.log_density < astronomically_low) {
    Point nearer = point;
    for (double& coordinate : nearer.position) {
      coordinate /= 2;
    }
    if (!nearer.evaluate(density) || nearer.log_density < 0.1 * point.log_density) {
      break;
    }
    point = nearer;
  }
  return point;
}

/// About two sds away, or less where that would fall far below the start.
std::optional<Point> scattered_about(Density& density, const ChainStart& start, Rng& rng) {
  Point point(density.dimension());
  point.position = start.position;
  if (!point.evaluate(density)) {
    return std::nullopt;
  }
  const double lowest = point.log_density - 10 - 3.0 * density.dimension();
  for (int halvings = -1; halvings < 30; ++halvings) {
    Point scattered = point;
    for (std::size_t i = 0; i < density.dimension(); ++i) {
      scattered.position[i] += std::ldexp(start.scale[i] * rng.normal(), -halvings);
    }
    if (scattered.evaluate(density) && scattered.log_density > lowest) {
      return scattered;
    }
  }
  return point;
}

}  // namespace

Point first_point(Density& density, const std::optional<ChainStart>& start, Rng& rng) {
  const std::optional<Point> near = start ? scattered_about(density, *start, rng) : std::nullopt;
  return near ? *near : away_from_walls(density, find_start(density, rng));
}

}  // namespace cenote
