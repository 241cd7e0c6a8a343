#include "cenote/math/special.h"

#include <numbers>

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

namespace cenote::math {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>;

constexpr double nearly_underflows = 1e-290;

bool is_shape(double value) { return value > 0 && std::isfinite(value); }

}  // namespace

double log_normal_cdf(double z) {
  const double beyond = 0.5 * std::erfc(std::abs(z) / std::numbers::sqrt2);
  if (z > 0) {
    return std::log1p(-beyond);
  }
  const double small = 1 / (z * z);
  return beyond > nearly_underflows
             ? std::log(beyond)
             : -0.5 * (z * z + std::log(2 * std::numbers::pi)) - std::log(-z) +
                   std::log1p(small * (small * (3 - 15 * small) - 1));
}

double log_student_cdf(double freedom, double z) {
  if (!is_shape(freedom) || std::isnan(z)) {
    return std::nan("");
  }
  const double square = z * z;
  if (square < 1) {
    return std::log(
        0.5 +
        std::copysign(
            0.5 * boost::math::ibeta(0.5, freedom / 2, square / (freedom + square), Quiet()), z));
  }
  const double beyond =
      log_beta_i(freedom / 2, 0.5, freedom / (freedom + square)) - std::numbers::ln2;
  return z < 0 ? beyond : std::log1p(-std::exp(beyond));
}

double log_gamma_p(double shape, double x) {
  if (!is_shape(shape) || !(x >= 0)) {
    return std::nan("");
  }
  const double p = std::isinf(x) ? 1 : boost::math::gamma_p(shape, x, Quiet());
  return p > nearly_underflows
             ? std::log(p)
             : shape * std::log(x) - x - log_gamma(shape + 1) - std::log1p(-x / (shape + 1));
}

double log_gamma_q(double shape, double x) {
  if (!is_shape(shape) || !(x >= 0)) {
    return std::nan("");
  }
  if (std::isinf(x)) {
    return -x;
  }
  const double q = boost::math::gamma_q(shape, x, Quiet());
  return q > nearly_underflows
             ? std::log(q)
             : shape * std::log(x) - x - log_gamma(shape) - std::log(x - shape + 1);
}

double log_beta_i(double a, double b, double x) {
  if (!is_shape(a) || !is_shape(b) || !(x >= 0) || x > 1) {
    return std::nan("");
  }
  const double p = boost::math::ibeta(a, b, x, Quiet());
  return p > nearly_underflows
             ? std::log(p)
             : a * std::log(x) + b * std::log1p(-x) + log_gamma(a + b) - log_gamma(a + 1) -
                   log_gamma(b) - std::log1p(-x * (a + b) / (a + 1));
}

double log_gamma(double x) {
  return std::isfinite(x) ? boost::math::lgamma(x, Quiet()) : std::abs(x);
}

double digamma(double x) { return std::isfinite(x) ? boost::math::digamma(x, Quiet()) : x; }

double normal_quantile(double probability) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, Quiet());
}

}  // namespace cenote::math
