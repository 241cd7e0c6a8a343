#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "math/lanes.h"

/// Dense linear algebra on doubles, or on Lanes for four matrices at once. It works in 3 x 3
/// tiles, which fit the registers; every size is a multiple of 3.
namespace cenote::math {

using std::sqrt;

inline constexpr std::size_t tile = 3;

constexpr std::size_t round_down_to_tile(std::size_t n) { return n / tile * tile; }
constexpr std::size_t round_up_to_tile(std::size_t n) { return round_down_to_tile(n + tile - 1); }

/// A view of a matrix that is stored row by row.
template <typename T>
struct Rows {
  T* data;
  std::size_t stride;

  T* operator[](std::size_t row) const { return data + row * stride; }
};

/// Rows of doubles, read four elements at a time.
struct RowsInLanes {
  const double* data;
  std::size_t stride;

  const Lanes* operator[](std::size_t row) const { return Lanes::over(data + row * stride); }
};

template <typename T>
using Tile = std::array<std::array<T, tile>, tile>;

/// The dot products, over columns [begin, end), of three rows of `a` from `i` with three of `b`
/// from `j`.
template <typename Left, typename Right>
auto row_products_by_element(Left a, std::size_t i, Right b, std::size_t j, std::size_t begin,
                             std::size_t end) {
  using T = std::remove_cvref_t<decltype(b[0][0])>;
  // Three small arrays stay in registers, where one array of nine would be kept in memory.
  std::array<T, tile> top{};
  std::array<T, tile> middle{};
  std::array<T, tile> bottom{};
  for (std::size_t k = begin; k < end; ++k) {
    const auto add_row = [&](std::array<T, tile>& sums, const auto& left) {
      sums[0] += left * b[j][k];
      sums[1] += left * b[j + 1][k];
      sums[2] += left * b[j + 2][k];
    };
    add_row(top, a[i][k]);
    add_row(middle, a[i + 1][k]);
    add_row(bottom, a[i + 2][k]);
  }
  return Tile<T>{{{top[0], top[1], top[2]},
                  {middle[0], middle[1], middle[2]},
                  {bottom[0], bottom[1], bottom[2]}}};
}

/// The same; long rows of doubles go four elements at a time.
template <typename A, typename T>
Tile<T> row_products(Rows<A> a, std::size_t i, Rows<T> b, std::size_t j, std::size_t begin,
                     std::size_t end) {
  if constexpr (std::is_same_v<T, double>) {
    if (end >= begin + 3 * lane_count) {
      const std::size_t vectors = (end - begin) / lane_count;
      const Tile<Lanes> parts =
          row_products_by_element(RowsInLanes{a[i] + begin, a.stride}, 0,
                                  RowsInLanes{b[j] + begin, b.stride}, 0, 0, vectors);
      Tile<double> products =
          row_products_by_element(a, i, b, j, begin + vectors * lane_count, end);
      for (std::size_t row = 0; row < tile; ++row) {
        for (std::size_t column = 0; column < tile; ++column) {
          products[row][column] += total(parts[row][column]);
        }
      }
      return products;
    }
  }
  return row_products_by_element(a, i, b, j, begin, end);
}

/// A lower triangular matrix, with the reciprocals of its diagonal kept beside it.
template <typename T>
struct Triangle {
  Rows<T> rows;
  T* inverse_diagonal;
};

/// Replaces three rows of `x`, from `i`, by the solutions s of F s = row. Only columns
/// [begin, end) are touched; those before count as zero.
template <typename T>
void solve_rows(const Triangle<T>& factor, Rows<T> x, std::size_t i, std::size_t begin,
                std::size_t end) {
  const Rows<T> f = factor.rows;
  const T* inverse = factor.inverse_diagonal;
  for (std::size_t j = begin; j < end; j += tile) {
    const Tile<T> known = row_products(x, i, f, j, begin, j);
    for (std::size_t row = 0; row < tile; ++row) {
      T* s = x[i + row] + j;
      const T first = (s[0] - known[row][0]) * inverse[j];
      const T second = (s[1] - known[row][1] - first * f[j + 1][j]) * inverse[j + 1];
      s[2] =
          (s[2] - known[row][2] - first * f[j + 2][j] - second * f[j + 2][j + 1]) * inverse[j + 2];
      s[1] = second;
      s[0] = first;
    }
  }
}

/// The cancellation of a factorisation is the sum of the matrix's diagonal elements, each divided
/// by its pivot. Rounding errors grow by about that factor in Cholesky's method, and by its square
/// root with Householder reflections.
inline constexpr double tolerable_cancellation = 1e6;

/// Cholesky's factorisation in place, of the lower triangle. Returns its cancellation, which is NaN
/// if it broke down.
template <typename T>
double factor_in_place(const Triangle<T>& factor, std::size_t size) {
  const Rows<T> f = factor.rows;
  T cancellation{};
  for (std::size_t i = 0; i < size; i += tile) {
    solve_rows(factor, f, i, 0, i);
    const Tile<T> known = row_products(f, i, f, i, 0, i);
    for (std::size_t row = 0; row < tile; ++row) {
      T* current = f[i + row] + i;
      T pivot = current[row] - known[row][row];
      for (std::size_t column = 0; column < row; ++column) {
        T value = current[column] - known[row][column];
        for (std::size_t k = 0; k < column; ++k) {
          value -= current[k] * f[i + column][i + k];
        }
        current[column] = value * factor.inverse_diagonal[i + column];
        pivot -= current[column] * current[column];
      }
      const T reciprocal = 1.0 / pivot;  // overlaps with the square root; both are slow
      factor.inverse_diagonal[i + row] = sqrt(pivot) * reciprocal;
      cancellation +=
          current[row] * factor.inverse_diagonal[i + row] * factor.inverse_diagonal[i + row];
    }
  }
  return total(cancellation);
}

/// The Cholesky factor of diag(d)^2 + a a', by Householder reflections of [diag(d) a]. That never
/// forms a a', and so loses half as many digits. `a` has `width` columns, and is overwritten.
/// Returns the cancellation.
template <typename T, typename Diagonal>
double factor_by_reflections(const Triangle<T>& factor, std::size_t size, const Diagonal& d,
                             Rows<T> a, std::size_t width) {
  const auto dot_rows = [&](std::size_t i, std::size_t j) {
    T sum{};
    for (std::size_t k = 0; k < width; ++k) {
      sum += a[i][k] * a[j][k];
    }
    return sum;
  };
  T cancellation{};
  for (std::size_t i = 0; i < size; ++i) {
    const T norm = sqrt(d(i) * d(i) + dot_rows(i, i));
    factor.inverse_diagonal[i] = 1.0 / norm;
    T diagonal = norm * norm;
    for (std::size_t k = 0; k < i; ++k) {
      diagonal += factor.rows[i][k] * factor.rows[i][k];
    }
    cancellation += diagonal / (norm * norm);
    for (std::size_t j = i + 1; j < size; ++j) {
      factor.rows[j][i] = dot_rows(i, j) * factor.inverse_diagonal[i];
      const T amount = factor.rows[j][i] / (norm + d(i));
      for (std::size_t k = 0; k < width; ++k) {
        a[j][k] -= amount * a[i][k];
      }
    }
  }
  return total(cancellation);
}

}  // namespace cenote::math
