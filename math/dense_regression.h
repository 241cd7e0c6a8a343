#pragma once

#include <span>
#include <vector>

#include "math/dense.h"
#include "math/random.h"

namespace cenote::math {

/// response ~ normal(design * effects, covariance), with the effects integrated out. Each of those
/// is standard normal, or flat. They are kept out of the covariance, where a wide prior would round
/// away the noise.
class DenseRegression {
 public:
  struct Block {
    std::size_t width;
    bool is_flat;
  };
  struct Shape {
    std::size_t rows;
    std::vector<Block> blocks;

    std::size_t width() const;
    std::size_t memory_size() const;
  };

  DenseRegression(const Shape& shape, double* memory);

  // To fill before `factor`.
  dense::Matrix covariance() const { return factor_; }  // its lower triangle
  dense::Matrix design() const { return whitened_.columns_from(0, width_); }
  dense::Matrix response() const { return whitened_.columns_from(width_, 1); }

  void factor();
  double log_density() const;
  /// Replaces those three by the derivatives of the log density by them. Nothing else may be asked
  /// afterwards.
  void find_slopes();
  /// Draws the effects once for each row of `offsets`. That row becomes the inverse covariance
  /// times what is left of the response without those effects, and without the offset.
  dense::OwnedMatrix draw(Rng& rng, dense::Matrix offsets) const;

 private:
  dense::Triangle root() const { return {factor_}; }
  dense::Triangle root_of_effects() const {
    return {{stacked_.cells, width_, width_, width_ + 1}, false};
  }
  void stack_on_priors();

  const Shape& shape_;
  std::size_t width_;
  dense::Matrix factor_;    // of the covariance
  dense::Matrix whitened_;  // the design and the response beside it, over that factor
  dense::Matrix stacked_;   // the same above the priors' rows; then its triangle
  dense::Matrix effects_;   // one column: their mean
};

}  // namespace cenote::math
