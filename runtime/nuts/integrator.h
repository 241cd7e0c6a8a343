#pragma once

#include <cstddef>

#include "runtime/point.h"
#include "support/density.h"

namespace cenote {

/// A point of a trajectory.
struct PhasePoint {
  explicit PhasePoint(std::size_t dimension) : point(dimension), momentum(dimension) {}

  Point point;
  Vector momentum;
  double energy = 0;
};

/// Leapfrog steps with a unit metric. Where the posterior is too curved for a step, as in the neck
/// of a funnel, the step is taken in 2, 4, 8... parts (Bou-Rabee et al.'s WALNUTS, 2025).
class Integrator {
 public:
  explicit Integrator(std::size_t dimension) : end_(dimension), back_(dimension) {}

  struct Outcome {
    enum class Kind {
      Taken,
      Irreversible,  // the way back would be cut into fewer parts, and so not lead here
      Diverged,
    };
    Kind kind;
    double undivided_energy;  // after the step in one part; it tunes the step size
    std::size_t gradients;
  };

  /// Moves `tip` if the step is taken. It is halved at most `most_halvings` times.
  Outcome step(Density& density, PhasePoint& tip, double length, std::size_t most_halvings);

 private:
  PhasePoint end_;
  PhasePoint back_;
};

}  // namespace cenote
