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

  /// `inputs` are the response, the covariance, and the design of each block.
  DenseRegression(const Shape& shape, const double* const* inputs, double* memory);

  double log_density() const;
  /// Its derivative by each input. Nothing else may be asked afterwards.
  void find_slopes(double* const* slopes);
  /// Draws each block's effects. `weights` are then the inverse covariance times what is left of
  /// the response without those, and without `offset`.
  void draw(Rng& rng, const double* offset, double* weights, double* const* effects);

 private:
  dense::Triangle root() const { return {factor_}; }
  dense::Triangle root_of_effects() const {
    return {{stacked_.cells, width_, width_, width_ + 1}, false};
  }
  dense::Matrix design() const { return {whitened_.cells, shape_.rows, width_, width_ + 1}; }
  dense::Matrix response() const { return {whitened_.cells + width_, shape_.rows, 1, width_ + 1}; }
  void stack_on_priors();
  /// Leaves the weights in the response's place.
  void weigh_residuals();

  const Shape& shape_;
  std::size_t width_;
  dense::Matrix factor_;    // of the covariance
  dense::Matrix whitened_;  // the design and the response beside it, over that factor
  dense::Matrix stacked_;   // the same above the priors' rows; then its triangle
  dense::Matrix effects_;   // one column: their mean, or a draw
};

}  // namespace cenote::math
