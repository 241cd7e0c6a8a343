#pragma once

/// Logarithms of cumulative distribution functions, accurate for any shapes and far into the tails.
/// `by` selects the result: 0 gives the value, 1 its derivative by the first argument after `by`, 2
/// that by the second, and so on. Outside their domains they are NaN.
namespace cenote::math {

double log_student_cdf(double by, double freedom, double z);

double log_skew_normal_cdf(double by, double shape, double z);

/// The regularised incomplete gamma function, and its complement.
double log_gamma_p(double by, double shape, double log_x);
double log_gamma_q(double by, double shape, double log_x);

/// The regularised incomplete beta function. The log odds of x keep the digits of x and of 1 - x.
double log_beta_i(double by, double a, double b, double log_odds);

}  // namespace cenote::math
