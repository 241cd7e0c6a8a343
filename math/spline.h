#pragma once

#include <span>

#include "math/vectors.h"

namespace cenote::math {

/// The sd of a spline's first column. The usual penalty leaves a line free, and one this tall is
/// hardly shrunk beside the curves.
inline constexpr double height_of_line = 10;

/// Natural cubic splines, which go on as straight lines beyond their knots.
///
/// The first column is a straight line. The others are orthogonal to it and to a constant over the
/// training values, and go from the smoothest to the roughest. The sum of the squares of their
/// coefficients is in proportion to the integral of the squared second derivative, and their mean
/// squares add up to 1.
class SplineBasis {
 public:
  /// The knots are evenly spaced in rank among the distinct values, of which there must be more
  /// than `columns`.
  static Vector learn(std::span<const double> values, std::size_t columns);
  static std::size_t stored_size(std::size_t columns) { return (columns + 1) * (columns + 1); }

  /// From what `learn` gave, which must outlive it.
  SplineBasis(std::span<const double> stored, std::size_t columns)
      : knots_(stored.first(columns + 1)), weights_(stored.subspan(columns + 1)) {}

  Vector at(double value) const;

 private:
  std::span<const double> knots_;
  std::span<const double> weights_;  // for each column, of each piece
};

}  // namespace cenote::math
