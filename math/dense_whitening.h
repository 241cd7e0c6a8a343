#pragma once

#include "math/dense_regression.h"

namespace cenote::math {

/// The effects of response ~ normal(design * effects, 1), as a function of variates that are
/// standard normal under their posterior. Each effect's prior is standard normal, or flat.
///
/// With L L' their posterior precision, they are inverse(L') (inverse(L) design' response +
/// variates).
class DenseWhitening {
 public:
  using Shape = DenseRegression::Shape;

  static std::size_t memory_size(const Shape& shape);
  /// For `reverse`.
  static std::size_t scratch_size(const Shape& shape);

  /// `inputs` are the response, each block's design, and each block's variates. It writes each
  /// block's effects, and returns the log of the Jacobian.
  static double forward(const Shape& shape, const double* const* inputs, double* const* effects,
                        double* memory);

  /// From the adjoints of the log Jacobian and then of each block's effects, and the memory that
  /// `forward` left, it writes that of each input.
  static void reverse(const Shape& shape, const double* const* adjoints, const double* memory,
                      double* const* slopes, double* scratch);
};

}  // namespace cenote::math
