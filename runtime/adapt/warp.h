#pragma once

#include <span>

#include "math/vectors.h"

namespace cenote {

/// Straightens a skewed coordinate, such as the logarithm of a scale that may be near zero. It is
/// a hyperbola, x = centre + y - bend * (hypot(y, width) - width), whose slope goes from
/// 1 + bend on the left to 1 - bend on the right. The sampler moves in y.
struct Bend {
  double centre = 0;
  double width = 1;
  double bend = 0;

  struct Straightened {
    double position;
    double gradient;
    double slope;
  };

  /// From x and the log density's gradient in x, to y and the gradient in y, Jacobian included.
  Straightened straighten(double position, double gradient) const;
};

/// Finds the bend that minimises Var(draw) * Var(gradient). That product is least for a normal
/// distribution, so this bend makes the coordinate as nearly normal as it can.
Bend fit_bend(std::span<const double> positions, std::span<const double> gradients);

/// One Bend for each of the first coordinates, stored as arrays so that its loops vectorise. An
/// empty Warp is the identity.
class Warp {
 public:
  void push_back(const Bend& bend);
  bool empty() const { return bends_.empty(); }

  /// What the gradient needs from the last call of `apply`.
  struct Slopes {
    explicit Slopes(std::size_t dimension) : slope(dimension, 1), log_slope_gradient(dimension) {}

    Vector slope;
    Vector log_slope_gradient;
  };

  /// y to x, in place. Returns the log-Jacobian.
  double apply(std::span<double> position, Slopes& slopes) const;
  /// x to y, in place, with the gradient. Returns the log-Jacobian.
  double straighten(std::span<double> position, std::span<double> gradient) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(centres_, widths_, bends_);
  }

 private:
  Vector centres_;
  Vector widths_;
  Vector bends_;
};

}  // namespace cenote
