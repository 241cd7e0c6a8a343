#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "math/random.h"
#include "runtime/nuts/integrator.h"
#include "runtime/transition.h"

namespace cenote {

/// How a transition walks.
struct Stride {
  double step_size;
  std::size_t most_halvings = 0;
  std::size_t least_depth = 0;     // no U-turn ends a shallower tree
  double longest_path = HUGE_VAL;  // a trajectory that is this long is not doubled again
};

/// Multinomial NUTS with a unit metric; any other is a change of coordinates (adapt/metric.h).
/// It holds scratch memory only, and allocates nothing in a transition.
class Nuts {
 public:
  Nuts(std::size_t dimension, std::size_t max_depth);

  TransitionStats transition(Density& density, Point& point, const Stride& stride, Rng& rng);

  /// Plain Hamiltonian Monte Carlo: so many steps forward, and their end is accepted or not.
  TransitionStats walk(Density& density, Point& point, const Stride& stride, std::size_t steps,
                       Rng& rng);

  /// The acceptance probability of one step from `point`, with a fresh momentum.
  double probe(Density& density, const Point& point, double step_size, Rng& rng);

 private:
  /// A stretch of trajectory, in the order in which it was walked.
  struct Span {
    explicit Span(std::size_t dimension)
        : first_momentum(dimension), last_momentum(dimension), momentum_sum(dimension) {}

    // Half of all spans are one point, and hold its momentum once.
    const Vector& last() const { return is_point ? first_momentum : last_momentum; }
    const Vector& sum() const { return is_point ? first_momentum : momentum_sum; }

    Vector first_momentum;
    Vector last_momentum;
    Vector momentum_sum;
    bool is_point = true;
  };

  /// One of the points offered so far, each in proportion to its weight.
  struct Candidate {
    explicit Candidate(std::size_t dimension) : point(dimension) {}

    Point point;
    double energy = 0;
    double log_weight = 0;  // of all that were offered
  };

  void start(Density& density, const Point& point, const Stride& stride, Rng& rng);
  TransitionStats finish(const Point& point);
  /// Both return false if the new span diverged or turned back, and so must be discarded.
  bool grow(Span& span, std::size_t depth, PhasePoint& tip, double step);
  bool take_step(Span& span, PhasePoint& tip, double step);
  void offer(const PhasePoint& tip);
  /// Appends `later` to `span`. Returns whether the whole turns back.
  static bool merge(Span& span, Span& later);

  std::size_t max_depth_;
  Integrator integrator_;
  PhasePoint forward_;
  PhasePoint backward_;
  Span whole_;
  std::vector<Span> spare_;  // one for each depth
  Candidate of_extension_;

  // Of the transition under way.
  Density* density_ = nullptr;
  Rng* rng_ = nullptr;
  Stride stride_{};
  double initial_energy_ = 0;
  std::size_t attempts_ = 0;
  TransitionStats stats_;
};

}  // namespace cenote
