#pragma once

#include <array>
#include <cmath>

/// Special functions that never throw: outside their domains they are NaN or infinite.
namespace cenote::math {

double log_gamma(double x);
double digamma(double x);
double trigamma(double x);
double normal_quantile(double probability);
double log_normal_cdf(double z);

/// a log a - a - lgamma(a), which is small where its terms are huge. It is the log density, at its
/// peak, of the logarithm of a gamma variate with shape a.
double log_gamma_peak(double a);
/// Its derivative, log a - digamma(a).
double log_gamma_peak_slope(double a);

/// The log density of Student's t at 0.
double log_student_peak(double freedom);

/// exp(x) - 1 - x, where `power` is exp(x). For |x| below `exp_excess_cancels` that difference
/// cancels, so it is computed as x^2 times the polynomial `exp_excess_series`.
double exp_excess(double x, double power);
inline constexpr double exp_excess_cancels = 1. / 64;
inline constexpr std::array exp_excess_series{1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720};

/// log(exp(a) + exp(b)), and log(1 - exp(x)).
double log_sum(double a, double b);
double log_complement(double x);

inline double inv_logit(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace cenote::math
