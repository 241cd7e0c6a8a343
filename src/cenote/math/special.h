#pragma once

#include <cmath>

/// Special functions that never throw: outside their domains they are NaN or infinite.
namespace cenote::math {

double log_gamma(double x);
double digamma(double x);
double normal_quantile(double probability);

// Logarithms of distribution functions. Where the function underflows, the first terms of its
// series stand in.
double log_normal_cdf(double z);
double log_student_cdf(double freedom, double z);
double log_gamma_p(double shape, double x);
double log_gamma_q(double shape, double x);
double log_beta_i(double a, double b, double x);

inline double inv_logit(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace cenote::math
