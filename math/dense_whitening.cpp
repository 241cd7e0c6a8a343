#include "math/dense_whitening.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "math/vectors.h"

namespace cenote::math {
namespace {

using dense::Side;
using dense::Use;
using Shape = DenseWhitening::Shape;

/// Matrices in some memory, one after another.
template <typename Number>
struct Arrays {
  Arrays(const Shape& shape, Number* memory)
      : next(memory),
        width(shape.width()),
        design(take(shape.rows, width)),
        response(take(shape.rows, 1)),
        factor(take(width, width)),
        centre(take(width, 1)),
        effects(take(width, 1)) {}

  dense::View<Number> take(std::size_t rows, std::size_t columns) {
    return {std::exchange(next, next + rows * columns), rows, columns};
  }

  Number* next;
  std::size_t width;
  dense::View<Number> design;
  dense::View<Number> response;
  dense::View<Number> factor;
  dense::View<Number> centre;  // inverse(L) design' response
  dense::View<Number> effects;
};

/// Calls `visit` with each block's number, its first column and its width.
template <typename Visit>
void for_each_block(const Shape& shape, const Visit& visit) {
  for (std::size_t i = 0, first = 0; i < shape.blocks.size(); first += shape.blocks[i++].width) {
    visit(i, first, shape.blocks[i].width);
  }
}

void add_priors(const Shape& shape, dense::Matrix square) {
  for_each_block(shape, [&](std::size_t i, std::size_t first, std::size_t width) {
    for (std::size_t j = first; j < first + width; ++j) {
      square(j, j) += shape.blocks[i].is_flat ? 0 : 1;
    }
  });
}

/// From the design above the priors' rows, which keeps twice the digits of its cross products.
void factor_orthogonally(const Shape& shape, Arrays<double>& own) {
  const dense::Matrix stacked = own.take(shape.rows + own.width, own.width);
  const dense::Matrix priors{&stacked(shape.rows, 0), own.width, own.width};
  dense::copy(own.design, stacked);
  std::fill_n(priors.cells, own.width * own.width, 0);
  add_priors(shape, priors);
  dense::triangulate(stacked);
  for (std::size_t i = 0; i < own.width; ++i) {
    for (std::size_t j = 0; j < own.width; ++j) {
      own.factor(i, j) = j > i ? 0 : std::copysign(1, stacked(j, j)) * stacked(j, i);
    }
  }
}

void find_factor(const Shape& shape, Arrays<double>& own) {
  constexpr double least_share_of_a_pivot = 1e-6;
  dense::cross_products(own.design, own.factor);
  add_priors(shape, own.factor);
  dense::copy({own.factor.cells, own.width, 1, own.width + 1}, own.centre);
  dense::factor(own.factor);
  for (std::size_t j = 0; j < own.width; ++j) {
    if (!(own.factor(j, j) * own.factor(j, j) > least_share_of_a_pivot * own.centre(j, 0))) {
      factor_orthogonally(shape, own);
      return;
    }
  }
}

}  // namespace

std::size_t DenseWhitening::scratch_size(const Shape& shape) {
  const std::size_t width = shape.width();
  return (shape.rows + width) * (width + 1) + width;
}

std::size_t DenseWhitening::memory_size(const Shape& shape) {
  return scratch_size(shape) + (shape.rows + shape.width()) * shape.width();
}

double DenseWhitening::forward(const Shape& shape, const double* const* inputs,
                               double* const* effects, double* memory) {
  Arrays own(shape, memory);
  std::copy_n(inputs[0], shape.rows, own.response.cells);
  for_each_block(shape, [&](std::size_t i, std::size_t first, std::size_t width) {
    dense::copy({inputs[1 + i], shape.rows, width},
                {&own.design(0, first), shape.rows, width, own.width});
    std::copy_n(inputs[1 + shape.blocks.size() + i], width, &own.effects(first, 0));
  });
  find_factor(shape, own);
  const dense::Triangle lower{own.factor};
  std::fill_n(own.centre.cells, own.width, 0);
  dense::add_product(own.centre, 1, own.design, own.response, Use::AsItIs, Use::Transposed);
  dense::solve(Side::Left, lower, own.centre);
  double log_jacobian = 0;
  for (std::size_t j = 0; j < own.width; ++j) {
    own.effects(j, 0) += own.centre(j, 0);
    log_jacobian -= std::log(own.factor(j, j));
  }
  dense::solve(Side::Left, lower.transposed(), own.effects);
  for_each_block(shape, [&](std::size_t i, std::size_t first, std::size_t width) {
    std::copy_n(&own.effects(first, 0), width, effects[i]);
  });
  return log_jacobian;
}

void DenseWhitening::reverse(const Shape& shape, const double* const* adjoints,
                             const double* memory, double* const* slopes, double* scratch) {
  const Arrays own(shape, memory);
  // Of the design, of nothing, of the factor, of the design' response, and of the variates.
  const Arrays by(shape, scratch);
  const dense::Triangle lower{own.factor};
  for_each_block(shape, [&](std::size_t i, std::size_t first, std::size_t width) {
    std::copy_n(adjoints[1 + i], width, &by.effects(first, 0));
  });
  dense::solve(Side::Left, lower, by.effects);
  dense::copy(by.effects, by.centre);
  dense::solve(Side::Left, lower.transposed(), by.centre);
  for (std::size_t i = 0; i < own.width; ++i) {
    for (std::size_t j = 0; j < own.width; ++j) {
      by.factor(i, j) = -own.effects(i, 0) * by.effects(j, 0) - by.centre(i, 0) * own.centre(j, 0);
    }
    by.factor(i, i) -= *adjoints[0] / own.factor(i, i);
  }
  dense::reverse_factor(own.factor, by.factor);
  for (std::size_t i = 0; i < own.width; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      by.factor(i, j) = by.factor(j, i) = by.factor(i, j) + by.factor(j, i);
    }
  }
  for (std::size_t row = 0; row < shape.rows; ++row) {
    const std::span<const double> of_products(by.centre.cells, own.width);
    slopes[0][row] = dot({&own.design(row, 0), own.width}, of_products);
    std::ranges::transform(of_products, &by.design(row, 0),
                           [&](double it) { return own.response(row, 0) * it; });
  }
  dense::add_product(by.design, 1, own.design, by.factor);
  for_each_block(shape, [&](std::size_t i, std::size_t first, std::size_t width) {
    dense::copy({&by.design(0, first), shape.rows, width, own.width},
                {slopes[1 + i], shape.rows, width});
    std::copy_n(&by.effects(first, 0), width, slopes[1 + shape.blocks.size() + i]);
  });
}

}  // namespace cenote::math
