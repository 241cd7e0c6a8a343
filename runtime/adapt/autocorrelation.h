#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "math/vectors.h"
#include "support/moments.h"

namespace cenote {

/// Of each coordinate of some draws, at lag one.
class Autocorrelation {
 public:
  explicit Autocorrelation(std::size_t dimension = 0) : positions_(dimension), jumps_(dimension) {}

  void observe(std::span<const double> position) {
    for (std::size_t i = 0; i < position.size(); ++i) {
      positions_[i].add(position[i]);
      if (!last_.empty()) {
        jumps_[i] += (position[i] - last_[i]) * (position[i] - last_[i]);
      }
    }
    last_.assign(position.begin(), position.end());
  }

  std::size_t dimension() const { return jumps_.size(); }
  /// NaN if the coordinate never moved.
  double of(std::size_t i) const {
    return 1 - jumps_[i] / (2 * positions_[i].count() * positions_[i].variance());
  }
  double largest() const {
    double most = -1;
    for (std::size_t i = 0; i < dimension(); ++i) {
      most = std::fmax(most, of(i));
    }
    return most;
  }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(positions_, jumps_, last_);
  }

 private:
  std::vector<Moments> positions_;
  Vector jumps_;  // each coordinate's sum of squared changes from draw to draw
  Vector last_;
};

}  // namespace cenote
