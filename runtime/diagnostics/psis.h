#pragma once

#include <span>

/// Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
namespace cenote {

double log_sum_exp(std::span<const double> values);

/// Replaces log ratios by log weights that sum to 1, the largest of them by the quantiles of a
/// generalised Pareto distribution. Returns its shape k, which is NaN if the tail has no spread.
/// `efficiency` is the effective share of the draws.
double smooth_log_weights(std::span<double> ratios, double efficiency);

}  // namespace cenote
