#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "math/random.h"

namespace cenote::math {

/// The area under a positive function, found in pieces from its peak outwards, so that a spike is
/// never missed and a long tail takes few steps. The function may rise again towards an end.
class Hump {
 public:
  /// Of the signed distance from the peak.
  using Function = std::function<double(double offset)>;

  struct Extent {
    double peak;   // where it lies, which says how finely doubles resolve it
    double below;  // distances to the ends, which may be infinite
    double above;
    double width;      // a first guess
    bool is_discrete;  // the area is then a sum over whole offsets
  };

  /// The area has about twice the digits of `tolerance`.
  Hump(Function log_height, const Extent& extent, double tolerance);

  /// NaN if the function has no end of area, or cannot be followed.
  double log_area() const { return log_area_; }

  // With the function as a density.
  double average(const Function& value) const;
  double draw(Rng& rng) const;

 private:
  struct Piece {
    double from;
    double to;  // the same, for one term of a sum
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
