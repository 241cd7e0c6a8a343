#include "runtime/nuts/integrator.h"

#include <cmath>
#include <utility>

namespace cenote {
namespace {

/// Several times the energy error of a well-tuned step, so that few steps are divided.
constexpr double tolerable_energy_error = 3;

/// Under a standard normal, position and momentum turn in a circle. Following that exactly leaves
/// to the half steps only the force by which the density differs from it (Shahbaba et al., 2014).
void rotate(std::span<double> position, std::span<double> momentum, std::span<const double> start,
            double angle) {
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const double half = angle / 2;
  for (std::size_t i = 0; i < position.size(); ++i) {
    const double pushed = momentum[i] + half * start[i];
    const double rotated = cosine * start[i] + sine * pushed;
    momentum[i] = cosine * pushed - sine * start[i] + half * rotated;
    position[i] = rotated;
  }
}

/// `from` and `to` may be the same.
void leapfrog(Density& density, const PhasePoint& from, PhasePoint& to, double length) {
  const std::size_t others = to.momentum.size() - density.standard_coordinates();
  const std::span<const double> start = from.point.position;
  const std::span<double> position = to.point.position;
  const std::span<double> momentum = to.momentum;
  math::add_scaled(momentum, from.momentum, length / 2, from.point.gradient);
  math::add_scaled(position.first(others), start.first(others), length, momentum.first(others));
  if (others < position.size()) {
    rotate(position.subspan(others), momentum.subspan(others), start.subspan(others), length);
  }
  to.point.log_density = density.log_density_gradient(position, to.point.gradient);
  math::add_scaled(momentum, length / 2, to.point.gradient);
  to.energy = 0.5 * math::dot(momentum, momentum) - to.point.log_density;
}

/// Returns whether the energy is about the same at both ends.
bool step_in_parts(Density& density, const PhasePoint& from, PhasePoint& to, double length,
                   std::size_t parts) {
  for (std::size_t part = 0; part < parts; ++part) {
    leapfrog(density, part == 0 ? from : to, to, length / static_cast<double>(parts));
  }
  return std::abs(to.energy - from.energy) <= tolerable_energy_error;
}

}  // namespace

Integrator::Outcome Integrator::step(Density& density, PhasePoint& tip, double length,
                                     std::size_t most_halvings) {
  std::size_t parts = 1;
  bool is_accurate = step_in_parts(density, tip, end_, length, parts);
  Outcome outcome{Outcome::Kind::Taken, end_.energy, 1};
  for (std::size_t halving = 0; !is_accurate && halving < most_halvings; ++halving) {
    parts *= 2;
    is_accurate = step_in_parts(density, tip, end_, length, parts);
    outcome.gradients += parts;
  }
  if (!std::isfinite(end_.energy)) {
    outcome.kind = Outcome::Kind::Diverged;
    return outcome;
  }
  for (std::size_t fewer = parts / 2; fewer > 0; fewer /= 2) {
    outcome.gradients += fewer;
    if (step_in_parts(density, end_, back_, -length, fewer)) {
      // The way back is accurate in fewer parts, so the step is not reversible. If it was also
      // inaccurate in the most parts allowed, it is reported as a divergence.
      outcome.kind = is_accurate ? Outcome::Kind::Irreversible : Outcome::Kind::Diverged;
      return outcome;
    }
  }
  std::swap(tip, end_);
  return outcome;
}

}  // namespace cenote
