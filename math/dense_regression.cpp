#include "math/dense_regression.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cenote::math {

using dense::Side;

std::size_t DenseRegression::Shape::width() const {
  std::size_t total = 0;
  for (const Block& block : blocks) {
    total += block.width;
  }
  return total;
}

std::size_t DenseRegression::Shape::memory_size() const {
  return rows * rows + (2 * rows + width() + 1) * (width() + 1);
}

DenseRegression::DenseRegression(const Shape& shape, const double* const* inputs, double* memory)
    : shape_(shape),
      width_(shape.width()),
      factor_{memory, shape.rows, shape.rows},
      whitened_{memory + shape.rows * shape.rows, shape.rows, width_ + 1},
      stacked_{whitened_.cells + shape.rows * (width_ + 1), shape.rows + width_, width_ + 1},
      effects_{stacked_.cells + stacked_.rows * (width_ + 1), width_, 1} {
  const std::size_t rows = shape.rows;
  dense::copy({inputs[0], rows, 1}, response());
  dense::copy({inputs[1], rows, rows}, factor_);
  double* column = whitened_.cells;
  for (std::size_t i = 0; i < shape.blocks.size(); column += shape.blocks[i++].width) {
    dense::copy({inputs[2 + i], rows, shape.blocks[i].width},
                {column, rows, shape.blocks[i].width, width_ + 1});
  }
  dense::factor(factor_);
  dense::solve(Side::Left, root(), whitened_);
  stack_on_priors();
  dense::triangulate(stacked_);
  dense::copy({&stacked_(0, width_), width_, 1, width_ + 1}, effects_);
  dense::solve(Side::Left, root_of_effects(), effects_);
}

void DenseRegression::stack_on_priors() {
  dense::copy(whitened_, stacked_);
  std::fill_n(stacked_.cells + shape_.rows * stacked_.stride, width_ * stacked_.stride, 0);
  std::size_t column = 0;
  for (const Block& block : shape_.blocks) {
    for (std::size_t i = 0; i < block.width; ++i, ++column) {
      stacked_(shape_.rows + column, column) = block.is_flat ? 0 : 1;
    }
  }
}

double DenseRegression::log_density() const {
  auto freedom = static_cast<double>(shape_.rows);
  for (const Block& block : shape_.blocks) {
    freedom -= block.is_flat ? block.width : 0;
  }
  const double residual = stacked_(width_, width_);
  double total = -0.5 * (residual * residual + freedom * std::log(2 * std::numbers::pi));
  for (std::size_t i = 0; i < shape_.rows; ++i) {
    total -= std::log(factor_(i, i));
  }
  for (std::size_t i = 0; i < width_; ++i) {
    total -= std::log(std::abs(stacked_(i, i)));
  }
  return total;
}

void DenseRegression::weigh_residuals() {
  dense::add_product(response(), -1, design(), effects_);
  dense::solve(Side::Left, root().transposed(), response());
}

/// With C the covariance, A the design, a the weights, and R the effects' triangle, let
/// W = inverse(C) A inverse(R). The slope by C is (a a' + W W' - inverse(C)) / 2, and that by A is
/// a u' - W inverse(R').
void DenseRegression::find_slopes(double* const* slopes) {
  const std::size_t rows = shape_.rows;
  weigh_residuals();
  dense::solve(Side::Left, root().transposed(), design());
  dense::solve(Side::Right, root_of_effects(), design());
  dense::invert_from_factor(factor_);
  std::transform(factor_.cells, factor_.cells + rows * rows, slopes[1],
                 [](double cell) { return -0.5 * cell; });
  dense::add_product({slopes[1], rows, rows}, 0.5, whitened_, whitened_, dense::Use::Transposed);
  dense::solve(Side::Right, root_of_effects().transposed(), design());
  for (std::size_t row = 0; row < rows; ++row) {
    const double weight = response()(row, 0);
    slopes[0][row] = -weight;
    std::size_t column = 0;
    for (std::size_t i = 0; i < shape_.blocks.size(); ++i) {
      const std::size_t width = shape_.blocks[i].width;
      for (std::size_t j = 0; j < width; ++j, ++column) {
        slopes[2 + i][row * width + j] = weight * effects_(column, 0) - design()(row, column);
      }
    }
  }
}

void DenseRegression::draw(Rng& rng, const double* offset, double* weights,
                           double* const* effects) {
  for (std::size_t i = 0; i < width_; ++i) {
    effects_(i, 0) = stacked_(i, width_) + rng.normal();
  }
  dense::solve(Side::Left, root_of_effects(), effects_);
  const double* drawn = effects_.cells;
  for (std::size_t i = 0; i < shape_.blocks.size(); drawn += shape_.blocks[i++].width) {
    std::copy_n(drawn, shape_.blocks[i].width, effects[i]);
  }
  const dense::Matrix column{weights, shape_.rows, 1};
  std::copy_n(offset, shape_.rows, weights);
  dense::solve(Side::Left, root(), column);
  for (std::size_t row = 0; row < shape_.rows; ++row) {
    response()(row, 0) -= weights[row];
  }
  weigh_residuals();
  dense::copy(response(), column);
}

}  // namespace cenote::math
