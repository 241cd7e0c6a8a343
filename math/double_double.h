#pragma once

#include <cmath>

namespace cenote::math {

/// A number with about 32 digits, as the unevaluated sum of two doubles (Dekker, 1971). Each
/// operation errs by about 1e-32 of its operands' size.
struct DoubleDouble {
  double high = 0;
  double low = 0;

  static DoubleDouble sum(double a, double b) {
    const double rounded = a + b;
    const double of_b = rounded - a;
    return {rounded, (a - (rounded - of_b)) + (b - of_b)};
  }

  /// A plain `a * b` could be fused with a later addition, which would then see another rounding.
  static DoubleDouble product(double a, double b) {
    const double rounded = std::fma(a, b, 0.0);
    return {rounded, std::fma(a, b, -rounded)};
  }
};

inline DoubleDouble operator-(const DoubleDouble& a) { return {-a.high, -a.low}; }

inline DoubleDouble operator+(const DoubleDouble& a, const DoubleDouble& b) {
  const DoubleDouble highs = DoubleDouble::sum(a.high, b.high);
  return DoubleDouble::sum(highs.high, highs.low + (a.low + b.low));
}

inline DoubleDouble operator-(const DoubleDouble& a, const DoubleDouble& b) { return a + -b; }

inline DoubleDouble operator*(const DoubleDouble& a, const DoubleDouble& b) {
  const DoubleDouble highs = DoubleDouble::product(a.high, b.high);
  const double rest = highs.low + (a.high * b.low + a.low * b.high);
  const double rounded = highs.high + rest;
  return {rounded, rest - (rounded - highs.high)};
}

inline void operator+=(DoubleDouble& a, const DoubleDouble& b) { a = a + b; }
inline void operator-=(DoubleDouble& a, const DoubleDouble& b) { a = a - b; }

/// One Newton step from the reciprocal of the high part.
inline DoubleDouble reciprocal(const DoubleDouble& a) {
  const DoubleDouble guess{1 / a.high};
  return guess + guess * (DoubleDouble{1} - a * guess);
}

inline double rounded(const DoubleDouble& a) { return a.high; }

// The same for a double, for code that works in either precision.
inline double reciprocal(double a) { return 1 / a; }
inline double rounded(double a) { return a; }

}  // namespace cenote::math
