#pragma once

#include <vector>

#include "math/random.h"
#include "support/numbers.h"

namespace cenote::math {

/// Walks whose steps are each normal with one of two variances, which a *label* of 0 or 1 picks,
/// and whose levels have Gaussian likelihoods. All is measured from the levels' present values.
class SparseSteps {
 public:
  /// The log likelihood of a level's change x is `pull` x - `precision` x^2 / 2.
  struct Levels {
    const double* precision;
    const double* pull;
  };

  struct Steps {
    const double* present;      // how far each is from its location
    const double* variance[2];  // under each label
    const double* log_odds;     // of the label 1
  };

  /// Step i leads from the level `from[i]` to `to[i]`.
  SparseSteps(std::size_t levels, const Indices& from, const Indices& to);

  /// False if two steps leave one level or reach one, or if some lead in a circle.
  bool are_walks() const { return are_walks_; }

  /// Moves the labels with the levels integrated out, and then draws the levels' changes.
  void sweep(const Levels& levels, const Steps& steps, Rng& rng, double* labels,
             double* changes) const;

 private:
  struct Walk {
    Indices levels;
    Indices steps;  // step i leads to level i + 1
  };

  class Sweep;

  std::vector<Walk> walks_;
  bool are_walks_ = false;
};

}  // namespace cenote::math
