#include "math/special.h"

#include <algorithm>
#include <array>
#include <numbers>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

namespace cenote::math {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>;

using boost::math::tools::evaluate_polynomial;
using std::numbers::pi;

/// From this argument on, these terms of Stirling's series and of its derivative give full double
/// precision.
constexpr double stirling_holds = 10;
constexpr std::array stirling{1. / 12,   -1. / 360,      1. / 1260, -1. / 1680,
                              1. / 1188, -691. / 360360, 1. / 156};
constexpr std::array stirling_slope{1. / 12,  -1. / 120,     1. / 252, -1. / 240,
                                    1. / 132, -691. / 32760, 1. / 12};

template <std::size_t Count>
double series_at(const std::array<double, Count>& terms, double x) {
  return evaluate_polynomial(terms.data(), x, Count);
}

/// The product a (a + 1) (a + 2) ... of the factors that are too small for Stirling's series.
struct RisingProduct {
  double value = 1;
  double slope = 0;
  double next;

  explicit RisingProduct(double a) : next(a) {
    while (next < stirling_holds) {
      slope = slope * next + value;
      value *= next;
      ++next;
    }
  }
};

/// lgamma(a), less (a - 1/2) log a - a + log(2 pi) / 2.
double stirling_error(double a) {
  const double inverse = 1 / a;
  return inverse * series_at(stirling, inverse * inverse);
}

}  // namespace

double log_normal_cdf(double z) {
  constexpr double nearly_underflows = 1e-290;
  const double beyond = 0.5 * std::erfc(std::abs(z) / std::numbers::sqrt2);
  if (z > 0) {
    // A quicker log1p(-beyond). The second term corrects for the rounding of `within`.
    const double within = 1 - beyond;
    return std::log(within) + (1 - within - beyond) / within;
  }
  const double small = 1 / (z * z);
  return beyond > nearly_underflows
             ? std::log(beyond)
             : -0.5 * (z * z + std::log(2 * pi)) - std::log(-z) +
                   std::log1p(small * (small * (3 - small * (15 - 105 * small)) - 1));
}

double log_gamma(double x) {
  return std::isfinite(x) ? boost::math::lgamma(x, Quiet()) : std::abs(x);
}

double digamma(double x) { return std::isfinite(x) ? boost::math::digamma(x, Quiet()) : x; }

double trigamma(double x) { return std::isfinite(x) ? boost::math::trigamma(x, Quiet()) : 1 / x; }

double normal_quantile(double probability) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, Quiet());
}

double log_gamma_peak(double a) {
  if (a >= stirling_holds) {
    return 0.5 * std::log(a * (0.5 / pi)) - stirling_error(a);
  }
  if (!(a > 0)) {
    return std::nan("");
  }
  const RisingProduct rising(a);
  const double large = rising.next;
  return a * std::log(a) + std::log(rising.value) - (large - 0.5) * std::log(large) + (large - a) -
         0.5 * std::log(2 * pi) - stirling_error(large);
}

double log_gamma_peak_slope(double a) {
  if (!(a > 0)) {
    return std::nan("");
  }
  const RisingProduct rising(a);
  const double inverse = 1 / rising.next;
  const double of_large = inverse * (0.5 + inverse * series_at(stirling_slope, inverse * inverse));
  return a >= stirling_holds ? of_large
                             : of_large + std::log(a * inverse) + rising.slope / rising.value;
}

double exp_excess(double x, double power) {
  return std::abs(x) < exp_excess_cancels ? x * x * series_at(exp_excess_series, x) : power - 1 - x;
}

double log_student_peak(double freedom) {
  const double half_above = (freedom + 1) / 2;
  return half_above * std::log1p(1 / freedom) - 0.5 * (1 + std::log(2 * pi)) +
         log_gamma_peak(freedom / 2) - log_gamma_peak(half_above);
}

double log_sum(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) {
    return a + b;
  }
  const auto [smaller, larger] = std::minmax(a, b);
  return std::isinf(smaller) ? larger : larger + std::log1p(std::exp(smaller - larger));
}

double log_complement(double x) {
  return x < -std::numbers::ln2 ? std::log1p(-std::exp(x)) : std::log(-std::expm1(x));
}

}  // namespace cenote::math
