#pragma once

#include <vector>

#include "math/dense.h"
#include "math/random.h"

/// Gaussian processes with a variance of 1. A matrix of points has a row for each coordinate, and a
/// column for each point.
namespace cenote::math::process {

/// On the diagonal. A smooth kernel's matrix is singular but for rounding, and has no factor
/// without it.
inline constexpr double nugget = 1e-10;

enum class Family { Rbf, Matern12, Matern32, Matern52 };

/// A product of correlations with a length of 1, each over the next few coordinates.
struct Kernel {
  struct Factor {
    Family family;
    std::size_t coordinates;
  };
  std::vector<Factor> factors;

  std::size_t coordinates() const;

  /// Of each left point with each right one.
  void correlate(dense::ConstMatrix left, dense::ConstMatrix right, dense::Matrix into) const;
  /// Of the points with one another, in the lower triangle and without the nugget.
  void correlate(dense::ConstMatrix points, dense::Matrix into) const;
  /// The Cholesky factor of those, with the nugget.
  dense::OwnedMatrix root_at(dense::ConstMatrix points) const;

  /// The slopes by the points. `weights` has the lower triangle of the slopes by the logarithms of
  /// the correlations, as a symmetric matrix; its diagonal is lost.
  dense::OwnedMatrix slopes(dense::ConstMatrix points, dense::Matrix weights) const;

  /// Draws a frequency of its spectrum, with rare high ones drawn more often. Returns the weight
  /// that makes up for that.
  double draw_frequency(Rng& rng, std::span<double> frequency) const;
};

/// Some of the points.
dense::OwnedMatrix points_at(dense::ConstMatrix points, std::span<const std::int32_t> chosen);

}  // namespace cenote::math::process
