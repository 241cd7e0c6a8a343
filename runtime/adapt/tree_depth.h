#pragma once

#include <span>

#include "runtime/adapt/autocorrelation.h"
#include "support/moments.h"

namespace cenote {

/// Learns a least depth for NUTS's trees. A trajectory ends when most coordinates make a U-turn,
/// which leaves a slow coordinate to a random walk. Doubling the trajectory's length then gives
/// that coordinate up to four times the effective sample size.
class DepthLearner {
 public:
  explicit DepthLearner(std::size_t dimension = 0) : autocorrelation_(dimension) {}

  void observe(std::span<const double> position, std::size_t tree_depth);

  /// One more than the usual depth if a coordinate is slow and trees are shallow, else 0.
  std::size_t least_depth() const;

  bool has_shallow_trees() const;
  /// One that is so slow that it needs whole trajectories.
  bool has_lagging_coordinate() const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(autocorrelation_, depths_);
  }

 private:
  std::size_t usual_depth() const;

  Autocorrelation autocorrelation_;
  Moments depths_;
};

}  // namespace cenote
