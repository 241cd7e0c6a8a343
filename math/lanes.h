#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>

#include "math/processor.h"

namespace cenote::math {

inline constexpr std::size_t lane_count = 4;

/// A SIMD vector of four doubles. It may alias any array of doubles, and needs no more alignment.
struct [[gnu::may_alias]] Lanes {
  using Vector [[gnu::vector_size(lane_count * sizeof(double)), gnu::aligned(alignof(double))]] =
      double;
  Vector values;

  static Lanes all(double value) { return {Vector{value, value, value, value}}; }
  static Lanes* over(double* array) { return reinterpret_cast<Lanes*>(array); }
  static const Lanes* over(const double* array) { return reinterpret_cast<const Lanes*>(array); }

  double operator[](std::size_t lane) const { return values[lane]; }
  void operator+=(const Lanes& other) { values += other.values; }
  void operator-=(const Lanes& other) { values -= other.values; }
};

inline Lanes operator+(const Lanes& a, const Lanes& b) { return {a.values + b.values}; }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return {a.values - b.values}; }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return {a.values * b.values}; }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return {a.values / b.values}; }
inline Lanes operator*(double a, const Lanes& b) { return {a * b.values}; }
inline Lanes operator/(double a, const Lanes& b) { return {a / b.values}; }

inline Lanes sqrt(const Lanes& a) {
  Lanes roots{};
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    roots.values[lane] = std::sqrt(a[lane]);
  }
  return roots;
}

inline double total(const Lanes& a) { return (a[0] + a[2]) + (a[1] + a[3]); }
inline double total(double a) { return a; }

// For code that works on either Lanes or doubles.

template <typename T>
inline constexpr std::size_t lanes_in = std::is_same_v<T, Lanes> ? lane_count : 1;

template <typename T>
T* array_of(double* doubles) {
  return reinterpret_cast<T*>(doubles);
}
template <typename T>
const T* array_of(const double* doubles) {
  return reinterpret_cast<const T*>(doubles);
}

template <typename T>
T all(double value) {
  if constexpr (std::is_same_v<T, Lanes>) {
    return Lanes::all(value);
  } else {
    return value;
  }
}

inline double lane_of(const Lanes& a, std::size_t lane) { return a[lane]; }
inline double lane_of(double a, std::size_t /*lane*/) { return a; }

}  // namespace cenote::math
