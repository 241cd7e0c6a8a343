#pragma once

#include <cmath>

/// Special functions that never throw: outside their domains they are NaN or infinite.
namespace cenote::math {

double log_gamma(double x);
double digamma(double x);
double normal_quantile(double probability);

inline double inv_logit(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace cenote::math
