#pragma once

#include "math/sparse/batch.h"
#include "math/sparse/pattern.h"

namespace cenote::math::sparse {

/// What else a factor's reverse sweep differentiates. For x = L'^-1 D^-1/2 z, `right` is x, and
/// `left` is L^-1 times the derivatives by x.
template <typename Scalar>
struct Seed {
  double of_log_determinant = 1;  // its weight, in units of -1/2
  const Scalar* left = nullptr;
  const Scalar* right = nullptr;
};

/// Q = L D L' with a unit lower triangular L, in place and in doubles or DoubleDoubles. A pivot's
/// slot then holds 1 / D, and the response's slot holds what the variables leave unexplained: the
/// least value of (x, -1)' Q (x, -1).
template <typename Scalar>
class Cholesky {
 public:
  /// Of a matrix that is factored already. `scratch` has the pattern's `scratch_size`.
  Cholesky(const Pattern& pattern, const Scalar* factored, Scalar* scratch)
      : pattern_(pattern), matrix_(factored), scratch_(scratch) {}

  static Cholesky factor(const Pattern& pattern, Scalar* matrix, Scalar* scratch);

  /// Solves L' x = x for the variables, given the response's element.
  void solve_backward(Scalar* x) const;
  /// Solves L x = x.
  void solve_forward(Scalar* x) const;

  /// The factorisation's reverse sweep (Takahashi's recurrence), from the response's slot of
  /// `inverse`. From a 0 there, it gives the entries of Q^-1 that the pattern has. From a 1 it
  /// gives those of Q^-1 + x x', with the minimum x from above. That is -2 times the derivative of
  /// the log marginal density by Q.
  void invert(Scalar* inverse, const Seed<Scalar>& seed = {}) const;

  /// Calls `visit(place, diagonal, response's row)` for each column, with numbers or with batches.
  template <typename Visit>
  void for_each_pivot(const Visit& visit) const {
    for (const Family& family : pattern_.families()) {
      if (family.lanes == 1) {
        visit_pivots<Scalar>(family, visit);
      } else {
        visit_pivots<BatchOf<Scalar>>(family, visit);
      }
    }
  }

 private:
  template <typename T, typename Visit>
  void visit_pivots(const Family& family, const Visit& visit) const {
    const std::size_t height = family.height();
    const T* column = viewed_as<T>(matrix_ + family.first_slot);
    std::size_t place = family.first_place;
    for (std::size_t batch = 0; batch < family.batches; ++batch) {
      for (std::size_t p = 0; p < family.pivots; ++p, column += height, place += family.lanes) {
        visit(place, column[p], column[height - 1]);
      }
    }
  }

  const Pattern& pattern_;
  const Scalar* matrix_;
  Scalar* scratch_;
};

}  // namespace cenote::math::sparse
