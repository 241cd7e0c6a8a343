#pragma once

#include "math/random.h"
#include "math/sparse/quadratic_form.h"

namespace cenote::math::sparse {

/// The Gaussian over a LinearModel's variables, at given inputs.
///
/// Factoring Q squares the problem's condition, so each factorisation bounds its own rounding
/// error. Where that could change the log density by 1e-5, it is done again with 32 digits, which
/// is as accurate as an orthogonal factor in doubles. Where even that fails, results are NaN.
class Gaussian {
 public:
  /// It works in the caller's memory, which must start as zeros, and allocates only for 32 digits.
  Gaussian(const QuadraticForm& form, const double* gram, double* memory);
  static std::size_t memory_size(const QuadraticForm& form);

  /// Fill these, but for the first, before a call.
  double* inputs() const { return memory_; }

  /// The logarithm of the integral of exp(-form / 2) over the variables, each scaled by
  /// 1 / sqrt(2 pi).
  double log_integral();

  /// Its derivatives by the inputs, from the memory in which it was computed. They are left at the
  /// start of `memory`, which is as large.
  static void differentiate(const QuadraticForm& form, const double* gram,
                            const double* of_integral, double* memory);

  /// One exact draw of all variables, or without a generator their mean. It lasts until the next
  /// call.
  const double* draw(Rng* rng);

 private:
  template <typename Use>
  bool with_accurate_factor(const Use& use);

  const QuadraticForm& form_;
  const double* gram_;
  double* memory_;
};

}  // namespace cenote::math::sparse
