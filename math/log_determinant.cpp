#include "math/log_determinant.h"

#include <algorithm>
#include <utility>

#include <boost/container/small_vector.hpp>

#include "math/double_double.h"
#include "math/lanes.h"

namespace cenote::math {
namespace {

/// Gauss and Jordan's inversion in place, which needs no exchanges where the matrix is positive
/// definite. Returns the log determinant.
double invert(std::size_t width, DoubleDouble* matrix) {
  double logarithm = 0;
  for (std::size_t i = 0; i < width; ++i) {
    DoubleDouble* own = matrix + i * width;
    logarithm += std::log(own[i].high);
    const DoubleDouble inverse = reciprocal(std::exchange(own[i], {1}));
    std::transform(own, own + width, own, [&](const DoubleDouble& a) { return a * inverse; });
    for (DoubleDouble* other = matrix; other != matrix + width * width; other += width) {
      const DoubleDouble ratio = other == own ? DoubleDouble() : std::exchange(other[i], {});
      for (std::size_t j = 0; j < width; ++j) {
        other[j] -= ratio * own[j];
      }
    }
  }
  return logarithm;
}

}  // namespace

double log_determinant(std::size_t width, const double* matrix, double* derivatives) {
  constexpr std::size_t usual_entries = 64;
  boost::container::small_vector<DoubleDouble, usual_entries> inverse(width * width);
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      inverse[i * width + j] = inverse[j * width + i] = {matrix[i * width + j]};
    }
  }
  const double logarithm = run_vectorised([&] { return invert(width, inverse.data()); });
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      const double entries = j < i ? 2 : (j == i ? 1 : 0);
      derivatives[i * width + j] = entries * inverse[i * width + j].high;
    }
  }
  return logarithm;
}

}  // namespace cenote::math
