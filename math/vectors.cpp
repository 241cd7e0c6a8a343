#include "math/vectors.h"

#include <algorithm>
#include <numeric>

#include "math/lanes.h"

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

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / values.size();
}

std::array<double, 2> range_of(std::span<const double> values) {
  return run_vectorised([=] {
    Lanes least = Lanes::all(values[0]);
    Lanes most = least;
    for (std::size_t i = 0; i < values.size() / lane_count; ++i) {
      const Lanes::Vector next = Lanes::over(values.data())[i].values;
      least.values = next < least.values ? next : least.values;
      most.values = next > most.values ? next : most.values;
    }
    std::array range{values[0], values[0]};
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      const double last = values[values.size() - 1 - lane % values.size()];
      range = {std::min({range[0], least[lane], last}), std::max({range[1], most[lane], last})};
    }
    return range;
  });
}

void add_scaled(std::span<double> target, double factor, std::span<const double> source) {
  run_vectorised([=] {
    for (std::size_t i = 0; i < target.size(); ++i) {
      target[i] += factor * source[i];
    }
  });
}

void add_scaled(std::span<double> target, std::span<const double> base, double factor,
                std::span<const double> source) {
  run_vectorised([=] {
    for (std::size_t i = 0; i < target.size(); ++i) {
      target[i] = base[i] + factor * source[i];
    }
  });
}

std::array<double, 2> dots_with_sum(std::span<const double> a, std::span<const double> b,
                                    std::span<const double> c, std::span<const double> d) {
  return run_vectorised([=] {
    const std::size_t vectors = a.size() / lane_count;
    Lanes with_a{};
    Lanes with_b{};
    for (std::size_t i = 0; i < vectors; ++i) {
      const Lanes sum = Lanes::over(c.data())[i] + Lanes::over(d.data())[i];
      with_a += Lanes::over(a.data())[i] * sum;
      with_b += Lanes::over(b.data())[i] * sum;
    }
    std::array dots{total(with_a), total(with_b)};
    for (std::size_t i = vectors * lane_count; i < a.size(); ++i) {
      dots[0] += a[i] * (c[i] + d[i]);
      dots[1] += b[i] * (c[i] + d[i]);
    }
    return dots;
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
