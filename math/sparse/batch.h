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

template <typename T, typename Scalar>
T* viewed_as(Scalar* array) {
  return reinterpret_cast<T*>(array);
}
template <typename T, typename Scalar>
const T* viewed_as(const Scalar* array) {
  return reinterpret_cast<const T*>(array);
}

}  // namespace cenote::math::sparse
