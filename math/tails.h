#pragma once

/// Logarithms of distribution functions, for any shapes and however far out. Each gives its value
/// if `by` is 0, and otherwise its derivative by that one of the arguments that follow. Outside
/// their domains they are NaN.
namespace cenote::math {

double log_student_cdf(double by, double freedom, double z);

double log_skew_normal_cdf(double by, double shape, double z);

/// The regularised incomplete gamma function, and its complement.
double log_gamma_p(double by, double shape, double log_x);
double log_gamma_q(double by, double shape, double log_x);

/// The regularised incomplete beta function. The log odds of x keep the digits of x and of 1 - x.
double log_beta_i(double by, double a, double b, double log_odds);

}  // namespace cenote::math
