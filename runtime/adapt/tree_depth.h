#pragma once

#include <span>
#include <vector>

#include "math/vectors.h"
#include "support/moments.h"

namespace cenote {

/// A trajectory ends when most coordinates turn back, which leaves a slow one to a random walk.
/// This watches for such a coordinate. Twice the length then gives it up to four times the
/// effective draws.
class DepthLearner {
 public:
  explicit DepthLearner(std::size_t dimension = 0) : positions_(dimension), jumps_(dimension) {}

  void observe(std::span<const double> position, std::size_t tree_depth);

  /// One more than the usual depth if a coordinate is slow and trees are shallow, else 0.
  std::size_t least_depth() const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(positions_, jumps_, last_, depths_);
  }

 private:
  std::vector<Moments> positions_;
  Vector jumps_;  // the sums of their squares
  Vector last_;
  Moments depths_;
};

}  // namespace cenote
