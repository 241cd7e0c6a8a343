#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "math/random.h"

namespace cenote::math {

/// Integrates or sums a positive function by adaptive quadrature. It works in pieces from the peak
/// outwards, so that it never misses a spike, and a long tail takes few steps. The function may
/// rise again towards an end.
class Hump {
 public:
  /// A function of the signed distance from the peak.
  using Function = std::function<double(double offset)>;

  struct Extent {
    double peak;   // its position, which limits how finely doubles resolve an offset
    double below;  // distances to the ends, which may be infinite
    double above;
    double width;      // a first guess at the peak's width
    bool is_discrete;  // the area is then a sum over whole offsets
  };

  /// `tolerance` bounds an error estimate that is cautious: the area has about twice as many
  /// correct digits.
  Hump(Function log_height, const Extent& extent, double tolerance);

  /// NaN if the integral diverges, or the quadrature does not converge.
  double log_area() const { return log_area_; }

  // The mean of `value`, and a random offset, with the function taken as an unnormalised density.
  double average(const Function& value) const;
  double draw(Rng& rng) const;

 private:
  struct Piece {
    double from;
    double to;  // equal to `from` for one term of a sum
    double log_top;
    double log_area;
  };

  struct Side {
    double sign;
    double length;
    double log_area = -HUGE_VAL;  // so far
  };

  void sum_terms(Side& side);
  void integrate(Side& side, double from, double to, double step);
  void add(Side& side, const Piece& piece);
  void add_term(Side& side, double distance);
  bool is_rest_negligible(const Side& side, double distance, double log_height) const;

  Function log_height_;
  Extent extent_;
  double tolerance_;
  double log_peak_;
  std::vector<Piece> pieces_;
  double log_area_ = -HUGE_VAL;
};

}  // namespace cenote::math
