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

DenseRegression::DenseRegression(const Shape& shape, double* memory)
    : shape_(shape),
      width_(shape.width()),
      factor_{memory, shape.rows, shape.rows},
      whitened_{memory + shape.rows * shape.rows, shape.rows, width_ + 1},
      stacked_{whitened_.cells + shape.rows * (width_ + 1), shape.rows + width_, width_ + 1},
      effects_{stacked_.cells + stacked_.rows * (width_ + 1), width_, 1} {}

void DenseRegression::factor() {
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

/// With C the covariance, A the design, a the weights, and R the effects' triangle, let
/// W = inverse(C) A inverse(R). The slope by C is (a a' + W W' - inverse(C)) / 2, and that by A is
/// a u' - W inverse(R').
void DenseRegression::find_slopes() {
  dense::add_product(response(), -1, design(), effects_);
  dense::solve(Side::Left, root().transposed(), whitened_);
  dense::solve(Side::Right, root_of_effects(), design());
  dense::invert_from_factor(factor_);
  dense::add_outer_product(factor_, -0.5, 0.5, whitened_);
  dense::solve(Side::Right, root_of_effects().transposed(), design());
  for (std::size_t row = 0; row < shape_.rows; ++row) {
    const double weight = response()(row, 0);
    response()(row, 0) = -weight;
    for (std::size_t column = 0; column < width_; ++column) {
      design()(row, column) = weight * effects_(column, 0) - design()(row, column);
    }
  }
}

dense::OwnedMatrix DenseRegression::draw(Rng& rng, dense::Matrix offsets) const {
  dense::OwnedMatrix effects(offsets.rows, width_);
  for (std::size_t draw = 0; draw < offsets.rows; ++draw) {
    for (std::size_t i = 0; i < width_; ++i) {
      effects(draw, i) = stacked_(i, width_) + rng.normal();
    }
  }
  dense::solve(Side::Right, root_of_effects().transposed(), effects);
  dense::solve(Side::Right, root().transposed(), offsets);
  for (std::size_t draw = 0; draw < offsets.rows; ++draw) {
    for (std::size_t row = 0; row < shape_.rows; ++row) {
      offsets(draw, row) = response()(row, 0) - offsets(draw, row);
    }
  }
  dense::add_product(offsets, -1, effects, design(), dense::Use::Transposed);
  dense::solve(Side::Right, root(), offsets);
  return effects;
}

}  // namespace cenote::math
