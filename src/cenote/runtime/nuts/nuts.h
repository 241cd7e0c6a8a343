#pragma once

#include <cstddef>
#include <vector>

#include "cenote/math/random.h"
#include "cenote/runtime/point.h"
#include "cenote/support/density.h"

namespace cenote {

struct TransitionStats {
  double log_density = 0;
  double acceptance_rate = 0;
  double step_size = 0;
  std::size_t tree_depth = 0;
  std::size_t steps = 0;
  bool diverged = false;
  double energy = 0;
  bool moved = false;
};

/// Multinomial NUTS with a unit metric; any other is a change of coordinates (adapt/metric.h).
/// It holds scratch memory only, and allocates nothing in a transition.
class Nuts {
 public:
  Nuts(std::size_t dimension, std::size_t max_depth);

  TransitionStats transition(Density& density, Point& point, double step_size, Rng& rng);

  /// The acceptance probability of one step from `point`, with a fresh momentum.
  double probe(Density& density, const Point& point, double step_size, Rng& rng);

 private:
  /// A stretch of trajectory, in the order in which it was walked.
  struct Span {
    explicit Span(std::size_t dimension)
        : first_momentum(dimension),
          last_momentum(dimension),
          momentum_sum(dimension),
          candidate(dimension) {}

    Vector first_momentum;
    Vector last_momentum;
    Vector momentum_sum;
    double log_weight = 0;
    Point candidate;
    double candidate_energy = 0;
  };

  /// An end of the trajectory.
  struct Tip {
    Point point;
    Vector momentum;
  };

  void start(Density& density, const Point& point, Rng& rng);
  double leapfrog(Tip& tip, double step);
  static void make_leaf(Span& span, const Tip& tip, double energy, double log_weight);
  /// Returns false if the new span diverged or turned back, and so must be discarded.
  bool grow(Span& span, std::size_t depth, Tip& tip, double step);
  /// Appends `later` to `span`. Returns whether the whole turns back.
  bool merge(Span& span, Span& later, bool favour_later);

  std::size_t max_depth_;
  Tip forward_;
  Tip backward_;
  Span whole_;
  std::vector<Span> spare_;  // one for each depth

  // Of the transition under way.
  Density* density_ = nullptr;
  Rng* rng_ = nullptr;
  double initial_energy_ = 0;
  TransitionStats stats_;
};

}  // namespace cenote
