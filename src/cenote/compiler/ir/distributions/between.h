#pragma once

#include "cenote/compiler/ir/distributions.h"
#include "cenote/compiler/ir/evaluate.h"

namespace cenote::ir {

/// Draws and means of any distribution between two bounds, from its density and tails alone.
class Between {
 public:
  struct Bounds {
    double lower;
    double upper;
  };

  explicit Between(const Distribution& whole);

  /// NaN if there is no mass between the bounds.
  double draw(Rng& rng, const double* arguments, Bounds bounds) const;
  double mean(const double* arguments, Bounds bounds) const;
  double log_mean_exp(const double* arguments, Bounds bounds, double t) const;

 private:
  struct Node {
    double value;
    double weight;
  };

  double quantile(double probability, const double* arguments, Bounds bounds) const;
  /// Values whose weights sum to 1, and stand for the distribution in an integral.
  std::vector<Node> nodes(const double* arguments, Bounds bounds) const;

  const Distribution& whole_;
  Formula log_density_;
  Formula log_lower_tail_;
  Formula log_upper_tail_;
};

}  // namespace cenote::ir
