#pragma once

#include <cmath>

namespace cenote::math {

/// A dual number, for forward-mode differentiation: a value and its derivative.
struct Dual {
  double value;
  double slope;

  Dual(double number, double derivative = 0) : value(number), slope(derivative) {}
};

inline double value_of(double a) { return a; }
inline double value_of(Dual a) { return a.value; }
inline double slope_of(double /*a*/) { return 0; }
inline double slope_of(Dual a) { return a.slope; }

inline Dual operator-(Dual a) { return {-a.value, -a.slope}; }
inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
inline Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
inline Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
inline Dual operator/(Dual a, Dual b) {
  const double inverse = 1 / b.value;
  const double quotient = a.value * inverse;
  return {quotient, (a.slope - quotient * b.slope) * inverse};
}

inline Dual exp(Dual a) {
  const double power = std::exp(a.value);
  return {power, power * a.slope};
}
inline Dual expm1(Dual a) { return {std::expm1(a.value), std::exp(a.value) * a.slope}; }
inline Dual log(Dual a) { return {std::log(a.value), a.slope / a.value}; }
inline Dual log1p(Dual a) { return {std::log1p(a.value), a.slope / (1 + a.value)}; }

}  // namespace cenote::math
