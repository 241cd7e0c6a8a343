#pragma once

#include <cstddef>

namespace cenote::math {

/// Of the symmetric matrix whose lower triangle is given, row by row in a square; NaN unless it is
/// positive definite. It is computed with 32 digits. Writes its derivatives by those entries, and
/// zeros above them.
double log_determinant(std::size_t width, const double* matrix, double* derivatives);

}  // namespace cenote::math
