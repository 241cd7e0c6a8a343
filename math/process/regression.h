#pragma once

#include "math/process/layout.h"

namespace cenote::math::process {

/// The processes and the effects of a layout, integrated out exactly through the covariance of its
/// rows.
class Regression {
 public:
  static std::size_t memory_size(const Layout& layout);

  Regression(const Layout& layout, const double* const* operands, double* memory);

  /// It comes first, unless another with the same operands has left the factor in this memory.
  void factor();

  double log_density() const { return dense_.log_density(); }
  /// Adds `weight` times its derivative by each operand. Nothing else may be asked afterwards.
  void add_slopes(double weight, double* const* slopes);
  /// Independent draws from the posterior, one after another in each result.
  void draw(Rng& rng, std::size_t count, double* const* results) const;

 private:
  /// One block of a process, in the rows that read it.
  struct Term {
    std::size_t process;
    const Layout::Block& block;
    Indices inputs;
    dense::OwnedMatrix points;
    dense::OwnedMatrix multipliers;
    dense::Matrix correlations;
  };

  void add_covariance(const Term& term);
  void add_slopes_of(const Term& term, double weight, double* const* slopes) const;
  /// Calls `visit` with the row of a draw's component, the member, its input's position in the
  /// block, and its multiplier.
  template <typename Visit>
  void for_each_reading(const Term& term, std::size_t draws, const Visit& visit) const;

  const Layout& layout_;
  Operands operands_;
  DenseRegression dense_;
  std::vector<Term> terms_;
};

}  // namespace cenote::math::process
