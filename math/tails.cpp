// Boost's incomplete gamma and beta functions have no logarithms and no derivatives by a shape, and
// take millions of steps where a shape is huge. Here the tail that is small comes from a series, a
// continued fraction or quadrature, on doubles for its value and on Duals for a derivative.

#include "math/tails.h"

#include <algorithm>
#include <numbers>
#include <type_traits>

#include <boost/math/quadrature/gauss.hpp>

#include "math/dual.h"
#include "math/special.h"

namespace cenote::math {
namespace {

using std::exp;
using std::expm1;
using std::log;
using std::log1p;
using std::numbers::ln2;

/// Below this shape a lower tail is so near 1 that its complement needs a series of its own.
constexpr double tiny_shape = 1e-5;
/// Above this shape, and within this distance of the peak in logarithms, series are slow.
constexpr double large_shape = 200;
constexpr double near_the_peak = 0.5;
constexpr int most_terms = 2000;
constexpr double few_terms = 30;

bool is_shape(double value) { return value > 0 && std::isfinite(value); }

/// Whether a relative change is too small to matter, for the value and its derivative.
template <typename T>
bool is_settled(T change) {
  return !(std::abs(value_of(change)) > 1e-15 || std::abs(slope_of(change)) > 1e-13);
}

Dual log_complement(Dual x) { return {math::log_complement(x.value), -x.slope / expm1(-x.value)}; }
using math::log_complement;

Dual digamma(Dual x) { return {math::digamma(x.value), trigamma(x.value) * x.slope}; }
using math::digamma;

template <typename T>
T softplus(T x) {
  return value_of(x) > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
}

template <typename T>
T exp_excess(T x) {
  return expm1(x) - x;
}

/// lgamma(1 + base + a) - lgamma(1 + base), for a tiny a.
template <typename T>
T log_gamma_step(T base, T a) {
  return a * digamma(1 + base + a / 2);
}

/// first + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. `terms` gives each a and b.
template <typename T, typename Terms>
T continued_fraction(T first, const Terms& terms) {
  T result = first;
  T above = first;
  T below = 0;
  for (int n = 1; n < most_terms; ++n) {
    const auto [a, b] = terms(static_cast<double>(n));
    above = b + a / above;
    below = 1 / (b + a * below);
    result = result * (above * below);
    if (is_settled(above * below - 1)) {
      break;
    }
  }
  return result;
}

/// The sum over n from 1 of c1 c2 ... cn / (a + n), where `factor` gives each c.
template <typename T, typename Factor>
T tiny_shape_series(T a, const Factor& factor) {
  T product = 1;
  T sum = 0;
  for (int n = 1; n < most_terms && !is_settled(product); ++n) {
    product = product * factor(static_cast<double>(n));
    sum = sum + product / (a + n);
  }
  return sum;
}

/// The log of the integral of exp(log_ratio), from 0 to infinity in the direction in which it
/// falls. `log_ratio` must be nearly a parabola with this slope and curvature at 0.
template <typename T, typename LogRatio>
T log_outward_integral(double slope, double curvature, const LogRatio& log_ratio) {
  using Rule = boost::math::quadrature::gauss<double, 30>;
  constexpr double fall = 45;
  const double half = fall / (std::abs(slope) + std::sqrt(slope * slope + 2 * fall * curvature));
  const double middle = slope > 0 ? -half : half;
  T sum = 0;
  for (std::size_t i = 0; i < Rule::abscissa().size(); ++i) {
    const double offset = half * Rule::abscissa()[i];
    sum = sum +
          Rule::weights()[i] * (exp(log_ratio(middle - offset)) + exp(log_ratio(middle + offset)));
  }
  return log(half * sum);
}

/// log(x^a exp(-x) / gamma(a)), given log(x / a).
double gamma_kernel(double a, double distance) {
  return log_gamma_peak(a) - a * exp_excess(distance);
}

double log_gamma_front(double a, double log_x) { return gamma_kernel(a, log_x - log(a)); }

Dual log_gamma_front(Dual a, Dual log_x) {
  const double distance = log_x.value - log(a.value);
  return {gamma_kernel(a.value, distance), (distance + log_gamma_peak_slope(a.value)) * a.slope -
                                               a.value * expm1(distance) * log_x.slope};
}

/// log(x^a (1 - x)^b / beta(a, b)).
double log_beta_front(double a, double b, double log_odds) {
  return gamma_kernel(a, log1p(b / a) - softplus(-log_odds)) +
         gamma_kernel(b, log1p(a / b) - softplus(log_odds)) - log_gamma_peak(a + b);
}

Dual log_beta_front(Dual first, Dual second, Dual log_odds) {
  const double a = first.value;
  const double b = second.value;
  const double t = log_odds.value;
  const auto by_shape = [](Dual own, double other, double towards) {
    return own.slope == 0
               ? 0
               : own.slope *
                     (log1p(other / own.value) - softplus(-towards) +
                      (log_gamma_peak_slope(own.value) - log_gamma_peak_slope(own.value + other)));
  };
  return {log_beta_front(a, b, t), by_shape(first, b, t) + by_shape(second, a, -t) +
                                       (a * inv_logit(-t) - b * inv_logit(t)) * log_odds.slope};
}

template <typename T>
struct OneTail {
  bool is_lower;
  T logarithm;

  T on_side(bool lower) const {
    const bool is_certain = value_of(logarithm) == -HUGE_VAL;
    return lower == is_lower ? logarithm : is_certain ? T(0) : log_complement(logarithm);
  }
};

template <typename T>
T lower_gamma_series(T a, T log_x) {
  const T x = exp(log_x);
  if (value_of(a) < tiny_shape) {
    return a * log_x - log_gamma_step(T(0), a) +
           log1p(a * tiny_shape_series(a, [&](double n) { return -x / n; }));
  }
  T term = 1;
  T sum = 1;
  for (int n = 1; n < most_terms && !is_settled(term); ++n) {
    term = term * (x / (a + n));
    sum = sum + term;
  }
  return log_gamma_front(a, log_x) + log(sum / a);
}

/// For an integer shape `count`, the upper tail is the sum of the first `count` Poisson
/// probabilities.
double log_poisson_sum(double count, double x) {
  double sum = 1;
  for (auto n = static_cast<int>(count) - 1; n > 0; --n) {
    sum = 1 + sum * (x / n);
  }
  return log(sum) - x;
}

template <typename T>
OneTail<T> gamma_tail(T a, T log_x) {
  const T x = exp(log_x);
  if (std::isinf(value_of(log_x)) || std::isinf(value_of(x))) {
    return {value_of(log_x) < 0, -HUGE_VAL};
  }
  if constexpr (std::is_same_v<T, double>) {
    // For a smaller x the lower tail is small, and would lose digits as the complement of this sum.
    if (a <= few_terms && a == std::floor(a) && x > 0.6 * a && x < 1e6) {
      return {false, log_poisson_sum(a, x)};
    }
  }
  if (value_of(a) > large_shape && std::abs(value_of(log_x) - log(value_of(a))) < near_the_peak) {
    const T slope = -a * expm1(log_x - log(a));
    const auto log_ratio = [&](double step) { return slope * step - x * exp_excess(step); };
    return {value_of(slope) > 0,
            log_gamma_front(a, log_x) +
                log_outward_integral<T>(value_of(slope), value_of(x), log_ratio)};
  }
  if (value_of(x) < value_of(a) + 1) {
    return {true, lower_gamma_series(a, log_x)};
  }
  const T first = x - a + 1;
  const auto terms = [&](double n) { return std::pair(n * (a - n), first + 2 * n); };
  return {false, log_gamma_front(a, log_x) - log(continued_fraction(first, terms))};
}

/// For an x below about the mean. The fraction is DiDonato and Morris's, which takes x and 1 - x
/// apart and so keeps its digits where one shape is huge.
template <typename T>
T lower_beta_fraction(T a, T b, T log_odds) {
  const T x = exp(-softplus(-log_odds));
  if (value_of(a) < tiny_shape) {
    return log_gamma_step(b, a) - log_gamma_step(T(0), a) - log1p(a / b) - a * softplus(-log_odds) +
           log1p(a * tiny_shape_series(a, [&](double n) { return (n - b) * x / n; }));
  }
  const T y = exp(-softplus(log_odds));
  const T lead = a * y - b * x + 1;
  const auto terms = [&](double n) {
    const T inverse = 1 / (a + (2 * n - 1));
    const T shared = n * (b - n) * x * inverse;
    return std::pair((a + (n - 1)) * inverse * (a + b + (n - 1)) * x * shared,
                     n + shared + (a + n) / (a + (2 * n + 1)) * (lead + n * (1 + y)));
  };
  return log_beta_front(a, b, log_odds) - log(continued_fraction(a / (a + 1) * lead, terms));
}

/// For large shapes, of which a is the smaller.
template <typename T>
OneTail<T> beta_quadrature(T a, T b, T log_odds) {
  const T x = exp(-softplus(-log_odds));
  const double mean = value_of((a + b) * x);
  const double slope = value_of(a) - mean;
  const auto log_ratio = [&](double step) { return a * step - (a + b) * log1p(x * expm1(step)); };
  return {slope > 0, log_beta_front(a, b, log_odds) +
                         log_outward_integral<T>(slope, mean * (1 - value_of(x)), log_ratio)};
}

template <typename T>
T lower_beta_tail(T a, T b, T log_odds) {
  const double first = value_of(a);
  const double second = value_of(b);
  const double t = value_of(log_odds);
  if (std::isinf(t)) {
    return t < 0 ? -HUGE_VAL : 0;
  }
  if (std::min(first, second) > large_shape && std::abs(t - log(first / second)) < near_the_peak) {
    return first <= second ? beta_quadrature(a, b, log_odds).on_side(true)
                           : beta_quadrature(b, a, -log_odds).on_side(false);
  }
  return t < log((first + 1) / (second + 1)) ? lower_beta_fraction(a, b, log_odds)
                                             : log_complement(lower_beta_fraction(b, a, -log_odds));
}

template <typename T>
T student_tail(T freedom, T z) {
  constexpr double nearly_zero = 1e-100;
  if (std::isinf(value_of(z))) {
    return value_of(z) < 0 ? -HUGE_VAL : 0;
  }
  const bool is_below = value_of(z) < 0;
  const T size = (is_below ? -z : z) + nearly_zero;
  const T beyond = lower_beta_tail(freedom / 2, T(0.5), log(freedom) - 2 * log(size)) - ln2;
  return is_below ? beyond : log_complement(beyond);
}

// A shape's derivative is seeded with the shape itself. That differentiates by its logarithm, so
// the tolerance of `is_settled` suits shapes of any size.

Dual shape_at(double shape, bool moves) { return {shape, moves ? shape : 0}; }
Dual point_at(double point, bool moves) { return {point, moves ? 1.0 : 0}; }

double log_gamma_tail(bool lower, double by, double shape, double log_x) {
  if (!is_shape(shape) || std::isnan(log_x)) {
    return std::nan("");
  }
  if (by == 0) {
    return gamma_tail(shape, log_x).on_side(lower);
  }
  return gamma_tail(shape_at(shape, by == 1), point_at(log_x, by == 2)).on_side(lower).slope /
         (by == 1 ? shape : 1);
}

/// Mills' ratio of a normal's upper tail to its density, for x >= 0.
double mills_ratio(double x) {
  constexpr double series_holds = 20;
  if (x < series_holds) {
    return std::sqrt(std::numbers::pi / 2) * std::erfc(x / std::numbers::sqrt2) * exp(x * x / 2);
  }
  double sum = 1;
  for (int odd = 17; odd > 0; odd -= 2) {
    sum = 1 - odd * sum / (x * x);
  }
  return sum / x;
}

/// A skew normal's tail beyond `distance` on its short side, divided by exp(-start^2 / 2), where
/// start = distance * hypot(1, shape). Owen's T gives that tail only as a difference that cancels.
double scaled_short_tail(double shape, double distance) {
  constexpr double negligible = 36;  // the fall of the integrand's logarithm at which it is cut off
  const double stretch = std::hypot(1, shape);
  const double start = stretch * distance;
  const double length = 2 * negligible / (start + std::hypot(start, std::sqrt(2 * negligible)));
  const auto height = [&](double s) {
    return exp(-s * (start + s / 2)) * mills_ratio(shape / stretch * (start + s));
  };
  return boost::math::quadrature::gauss<double, 30>::integrate(height, 0.0, length) /
         (std::numbers::pi * stretch);
}

/// A skew normal's lower tail and its two derivatives, each divided by exp(log_factor).
struct ScaledTail {
  double log_factor;
  double tail;
  double by_shape;
  double by_z;
};

ScaledTail skew_normal_tail(double shape, double z) {
  using std::numbers::pi;
  const double distance = std::abs(z);
  const double slant = std::abs(shape) * distance;
  const double short_tail = scaled_short_tail(std::abs(shape), distance);
  const double by_shape = -1 / (pi * (1 + shape * shape));
  if (z <= 0 && shape >= 0) {
    return {-(z * z + slant * slant) / 2, short_tail, by_shape, mills_ratio(slant) / pi};
  }
  const double density = std::erfc(-shape * z / std::numbers::sqrt2) / std::sqrt(2 * pi);
  const double fall = exp(-slant * slant / 2);
  if (z <= 0) {
    // The tails of a shape and of its opposite add up to twice the normal's.
    return {-z * z / 2, std::sqrt(2 / pi) * mills_ratio(distance) - fall * short_tail,
            fall * by_shape, density};
  }
  const double bell = exp(-z * z / 2);
  const double beyond = bell * fall * short_tail;
  return {0, shape >= 0 ? std::erf(z / std::numbers::sqrt2) + beyond : 1 - beyond,
          bell * fall * by_shape, bell * density};
}

}  // namespace

double log_skew_normal_cdf(double by, double shape, double z) {
  if (!std::isfinite(shape) || std::isnan(z)) {
    return std::nan("");
  }
  if (std::isinf(z)) {
    return by == 0 && z < 0 ? z : 0;
  }
  const auto [log_factor, tail, by_shape, by_z] = skew_normal_tail(shape, z);
  return by == 0 ? log_factor + log(tail) : (by == 1 ? by_shape : by_z) / tail;
}

double log_student_cdf(double by, double freedom, double z) {
  if (!is_shape(freedom) || std::isnan(z)) {
    return std::nan("");
  }
  if (freedom == 1 && by != 1) {
    const double angle = std::atan2(1, -z);
    return by == 0 ? log(angle / std::numbers::pi) : 1 / (angle + angle * z * z);
  }
  if (by == 0) {
    return student_tail(freedom, z);
  }
  return student_tail(shape_at(freedom, by == 1), point_at(z, by == 2)).slope /
         (by == 1 ? freedom : 1);
}

double log_gamma_p(double by, double shape, double log_x) {
  return log_gamma_tail(true, by, shape, log_x);
}

double log_gamma_q(double by, double shape, double log_x) {
  return log_gamma_tail(false, by, shape, log_x);
}

double log_beta_i(double by, double a, double b, double log_odds) {
  if (!is_shape(a) || !is_shape(b) || std::isnan(log_odds)) {
    return std::nan("");
  }
  if (by == 0) {
    return lower_beta_tail(a, b, log_odds);
  }
  const Dual tail =
      lower_beta_tail(shape_at(a, by == 1), shape_at(b, by == 2), point_at(log_odds, by == 3));
  return tail.slope / (by == 1 ? a : by == 2 ? b : 1);
}

}  // namespace cenote::math
