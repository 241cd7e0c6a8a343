#pragma once

#include <span>

#include "analysis/fourier/model.h"

/// What takes a number for each of the 2^n configurations.
namespace cenote::fourier {

/// Their table then takes 2 GB.
inline constexpr std::size_t most_options_transformed = 28;

/// Option i is bit i.
std::size_t index_of(const Configuration& configuration);

/// The fast Walsh-Hadamard transform, in place: element z becomes the sum of f(x) (-1)^(z.x).
void transform(std::span<double> values);

/// From coefficients of the target less the middle of its range. Zeros are left out.
Spectrum spectrum_of(std::span<const double> coefficients, const Range& range);

/// The transform of every valid configuration, with the middle of the range for the others. It is
/// exact, unless it has so many terms that only the largest are kept.
std::pair<Spectrum, Errors> exact_spectrum(const std::vector<Measurement>& all, const Range& range);

}  // namespace cenote::fourier
