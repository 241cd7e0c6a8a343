#pragma once

#include <span>
#include <vector>

#include "math/vectors.h"
#include "support/moments.h"

namespace cenote {

/// Learns a least depth for NUTS's trees. A trajectory ends when most coordinates make a U-turn,
/// which leaves a slow coordinate to a random walk. Doubling the trajectory's length then gives
/// that coordinate up to four times the effective sample size.
class DepthLearner {
 public:
  explicit DepthLearner(std::size_t dimension = 0) : positions_(dimension), jumps_(dimension) {}

  void observe(std::span<const double> position, std::size_t tree_depth);

  /// One more than the usual depth if a coordinate is slow and trees are shallow, else 0.
  std::size_t least_depth() const;

  /// Whether trees are shallow, and no coordinate lags far behind the others.
  bool finds_round_posterior() const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(positions_, jumps_, last_, depths_);
  }

 private:
  std::size_t usual_depth() const;
  bool has_shallow_trees() const;
  double largest_autocorrelation() const;

  std::vector<Moments> positions_;
  Vector jumps_;  // each coordinate's sum of squared changes from draw to draw
  Vector last_;
  Moments depths_;
};

}  // namespace cenote
