#pragma once

#include <array>
#include <vector>

#include "math/random.h"
#include "support/numbers.h"

namespace cenote::math {

/// Walks whose steps are each normal with one of two variances, which a *label* of 0 or 1 picks,
/// and whose levels have Gaussian likelihoods. All is measured from the levels' present values.
class SparseSteps {
 public:
  /// The log likelihood of a level's change x is `constant` + `pull` x - `precision` x^2 / 2.
  struct Likelihoods {
    const double* precision;
    const double* pull;
    const double* constant;
  };

  /// Each level has its present likelihood, and another that it may switch to. The other's constant
  /// has the prior odds of that.
  using Levels = std::array<Likelihoods, 2>;

  struct Steps {
    const double* present;                  // how far each is from its location
    std::array<const double*, 2> variance;  // under each label
    const double* log_odds;                 // of the label 1
  };

  struct Results {
    double* labels;  // the present ones, at first
    double* has_switched;
    double* changes;
  };

  /// Step i leads from the level `from[i]` to `to[i]`.
  SparseSteps(std::size_t levels, const Indices& from, const Indices& to);

  /// False if two steps leave one level or reach one, or if some lead in a circle.
  bool are_walks() const { return are_walks_; }

  /// Moves the labels with the levels integrated out, and then draws the levels' changes.
  void sweep(const Levels& levels, const Steps& steps, Rng& rng, const Results& results) const;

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
