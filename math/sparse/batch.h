#pragma once

#include <array>
#include <cstddef>

#include "math/double_double.h"
#include "math/lanes.h"

/// The number types that a front is computed in: a double or a DoubleDouble for a lone front, and
/// one of either in each lane for a batch. This gives them all the same few operations.
namespace cenote::math::sparse {

struct ExtendedLanes {
  std::array<DoubleDouble, lane_count> values;

  template <typename OfLane>
  static ExtendedLanes from(const OfLane& of_lane) {
    ExtendedLanes lanes;
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      lanes.values[lane] = of_lane(lane);
    }
    return lanes;
  }
  const DoubleDouble& operator[](std::size_t lane) const { return values[lane]; }
};

inline ExtendedLanes operator+(const ExtendedLanes& a, const ExtendedLanes& b) {
  return ExtendedLanes::from([&](std::size_t lane) { return a[lane] + b[lane]; });
}
inline ExtendedLanes operator-(const ExtendedLanes& a, const ExtendedLanes& b) {
  return ExtendedLanes::from([&](std::size_t lane) { return a[lane] - b[lane]; });
}
inline ExtendedLanes operator*(const ExtendedLanes& a, const ExtendedLanes& b) {
  return ExtendedLanes::from([&](std::size_t lane) { return a[lane] * b[lane]; });
}
inline ExtendedLanes reciprocal(const ExtendedLanes& a) {
  return ExtendedLanes::from([&](std::size_t lane) { return math::reciprocal(a[lane]); });
}
inline Lanes reciprocal(const Lanes& a) { return 1 / a; }
using math::reciprocal;

inline Lanes rounded(const ExtendedLanes& a) {
  Lanes doubles{};
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    doubles.values[lane] = a[lane].high;
  }
  return doubles;
}
inline Lanes rounded(const Lanes& a) { return a; }
using math::rounded;

inline DoubleDouble total(const ExtendedLanes& a) { return (a[0] + a[2]) + (a[1] + a[3]); }
inline DoubleDouble total(const DoubleDouble& a) { return a; }
using math::total;

template <typename Scalar>
using BatchOf = std::conditional_t<std::is_same_v<Scalar, double>, Lanes, ExtendedLanes>;

/// One number in every lane of a T.
template <typename T, typename Scalar>
T repeated(const Scalar& value) {
  if constexpr (std::is_same_v<T, Lanes>) {
    return Lanes::all(value);
  } else if constexpr (std::is_same_v<T, ExtendedLanes>) {
    return ExtendedLanes::from([&](std::size_t /*lane*/) { return value; });
  } else {
    return value;
  }
}

/// target -= factor * source. A lone front has the lanes along its rows.
template <typename T>
void subtract_scaled(T* target, T factor, const T* source, std::size_t count) {
  std::size_t i = 0;
  if constexpr (std::is_same_v<T, double>) {
    for (; i + lane_count <= count; i += lane_count) {
      *Lanes::over(target + i) -= factor * *Lanes::over(source + i);
    }
    count = i + (count - i) % lane_count;  // tells the compiler that the rest is short
  }
  for (; i < count; ++i) {
    target[i] = target[i] - factor * source[i];
  }
}

template <typename T>
T dot(const T* a, const T* b, std::size_t count) {
  T sum{};
  std::size_t i = 0;
  if constexpr (std::is_same_v<T, double>) {
    if (count >= 2 * lane_count) {
      Lanes sums{};
      for (; i + lane_count <= count; i += lane_count) {
        sums += *Lanes::over(a + i) * *Lanes::over(b + i);
      }
      sum = total(sums);
    }
  }
  for (; i < count; ++i) {
    sum = sum + a[i] * b[i];
  }
  return sum;
}

}  // namespace cenote::math::sparse
