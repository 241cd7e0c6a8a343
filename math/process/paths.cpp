#include "math/process/paths.h"

#include <algorithm>
#include <cmath>

#include "math/libmvec.h"
#include "math/vectors.h"

namespace cenote::math::process {
namespace {

/// What is computed for them stays in the cache.
constexpr std::size_t points_at_once = 128;

}  // namespace

Paths::Paths(const Kernel& kernel, Rng& rng)
    : kernel_(kernel), frequencies_(waves / 2, kernel.coordinates()), sds_(waves / 2) {
  for (std::size_t i = 0; i < sds_.size(); ++i) {
    sds_[i] = kernel.draw_frequency(rng, frequencies_.row(i));
  }
  const double total = mean(sds_) * static_cast<double>(sds_.size());
  std::ranges::transform(sds_, sds_.begin(),
                         [&](double weight) { return std::sqrt(weight / total); });
}

void Paths::add_waves(dense::ConstMatrix points, dense::ConstMatrix amplitudes, double sign,
                      dense::Matrix into) const {
  Vector memory(waves * std::min(points_at_once, points.columns));
  for (std::size_t first = 0; first < points.columns; first += points_at_once) {
    const std::size_t count = std::min(points_at_once, points.columns - first);
    const dense::Matrix heights{memory.data(), waves, count};
    const std::span sines(memory.data(), waves / 2 * count);
    const std::span cosines(memory.data() + sines.size(), sines.size());
    std::ranges::fill(sines, 0);
    dense::add_product(heights.rows_from(0, waves / 2), 1, frequencies_,
                       points.columns_from(first, count));
    std::ranges::copy(sines, cosines.begin());
    take_sines(sines);
    take_cosines(cosines);
    dense::add_product(into.columns_from(first, count), sign, amplitudes, heights);
  }
}

dense::OwnedMatrix Paths::values_at(dense::ConstMatrix points, dense::ConstMatrix coefficients,
                                    dense::ConstMatrix known_points,
                                    dense::ConstMatrix known_values) const {
  const dense::OwnedMatrix amplitudes(coefficients.rows, waves);
  for (std::size_t i = 0; i < amplitudes.rows; ++i) {
    multiply(amplitudes.row(i).first(waves / 2), coefficients.row(i).first(waves / 2), sds_);
    multiply(amplitudes.row(i).last(waves / 2), coefficients.row(i).last(waves / 2), sds_);
  }
  dense::OwnedMatrix values(amplitudes.rows, points.columns);
  add_waves(points, amplitudes, 1, values);
  if (known_points.columns == 0) {
    return values;
  }
  const dense::OwnedMatrix weights(amplitudes.rows, known_points.columns);
  dense::copy(known_values, weights);
  add_waves(known_points, amplitudes, -1, weights);
  const dense::OwnedMatrix root = kernel_.root_at(known_points);
  dense::solve(dense::Side::Right, dense::Triangle{root}.transposed(), weights);
  dense::solve(dense::Side::Right, {root}, weights);
  const dense::OwnedMatrix memory(root.rows, std::min(points_at_once, points.columns));
  for (std::size_t first = 0; first < points.columns; first += points_at_once) {
    const std::size_t count = std::min(points_at_once, points.columns - first);
    const dense::Matrix correlations = memory.columns_from(0, count);
    kernel_.correlate(known_points, points.columns_from(first, count), correlations);
    dense::add_product(values.columns_from(first, count), 1, weights, correlations);
  }
  return values;
}

}  // namespace cenote::math::process
