#pragma once

#include <functional>

#include "analysis/fourier/sparse/regression.h"

namespace cenote::fourier {

inline constexpr std::size_t most_patterns = 150;

/// On the scale of the standardised target. Less noise than this would be rounding.
inline constexpr double least_noise_sd = 1e-5;

/// Adds the patterns that best explain the residuals, and removes those that later ones make
/// needless, for as long as the evidence rises by more than the choice of a pattern costs.
Regression grow(const Sample& sample, const std::function<void()>& tick);

}  // namespace cenote::fourier
