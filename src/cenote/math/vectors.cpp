#include "cenote/math/vectors.h"

#include "cenote/math/lanes.h"

namespace cenote::math {

double dot(std::span<const double> a, std::span<const double> b) {
  return run_vectorised([=] {
    const Lanes* x = Lanes::over(a.data());
    const Lanes* y = Lanes::over(b.data());
    const std::size_t pairs = a.size() / (2 * lane_count);
    Lanes even{};
    Lanes odd{};
    for (std::size_t i = 0; i < pairs; ++i) {
      even += x[2 * i] * y[2 * i];
      odd += x[2 * i + 1] * y[2 * i + 1];
    }
    double rest = 0;
    for (std::size_t i = pairs * 2 * lane_count; i < a.size(); ++i) {
      rest += a[i] * b[i];
    }
    return total(even + odd) + rest;
  });
}

void add_scaled(std::span<double> target, double factor, std::span<const double> source) {
  run_vectorised([=] {
    for (std::size_t i = 0; i < target.size(); ++i) {
      target[i] += factor * source[i];
    }
  });
}

void multiply(std::span<double> target, std::span<const double> a, std::span<const double> b) {
  run_vectorised([=] {
    for (std::size_t i = 0; i < target.size(); ++i) {
      target[i] = a[i] * b[i];
    }
  });
}

}  // namespace cenote::math
