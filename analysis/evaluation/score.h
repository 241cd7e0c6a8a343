#pragma once

#include <cstddef>
#include <span>

namespace cenote {

/// Of one fit on its test rows. The errors are in percent of |y|, and pass over rows where y is 0.
struct Score {
  double pmape;       // of the continuous ranked probability score
  double mape;        // of the predictive median
  double coverage90;  // the share within the central 90% interval; NaN for a point prediction
  bool has_converged = true;
};

class Scorer {
 public:
  /// It reorders the predictive draws. One draw is a point prediction.
  void add(std::span<double> draws, double y);
  Score score() const;

 private:
  double relative_crps_ = 0;
  double relative_error_ = 0;
  double covered_ = 0;
  std::size_t nonzero_rows_ = 0;
  std::size_t rows_ = 0;
};

}  // namespace cenote
