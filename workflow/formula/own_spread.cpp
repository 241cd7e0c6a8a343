#include "workflow/formula/own_spread.h"

#include <cmath>

namespace cenote::formula {
namespace {

/// Cross products square a design's condition, for which the extra digits make up.
using Wide = long double;
/// Row j has the columns 0 to j.
using LowerTriangle = std::vector<std::vector<Wide>>;

/// lme4 drops a column of which less than this share is its own.
constexpr Wide least_own_share = 1e-7L;

LowerTriangle cross_products(const Design& design, const Vector& centres, std::size_t rows) {
  LowerTriangle sums;
  for (std::size_t j = 0; j < design.size(); ++j) {
    sums.emplace_back(j + 1);
  }
  std::vector<std::pair<std::size_t, Wide>> nonzero;
  for (std::size_t row = 0; row < rows; ++row) {
    nonzero.clear();
    for (std::size_t j = 0; j < design.size(); ++j) {
      const Wide value = static_cast<Wide>(design[j].at(row)) - centres[j];
      if (value == 0) {
        continue;
      }
      nonzero.emplace_back(j, value);
      for (const auto& [k, other] : nonzero) {
        sums[j][k] += value * other;
      }
    }
  }
  return sums;
}

/// Cholesky's factor, with zeros in the column of each dependent one.
LowerTriangle factor_in_order(LowerTriangle matrix) {
  for (std::size_t j = 0; j < matrix.size(); ++j) {
    const Wide whole = matrix[j][j];
    for (std::size_t k = 0; k <= j; ++k) {
      Wide rest = matrix[j][k];
      for (std::size_t i = 0; i < k; ++i) {
        rest -= matrix[j][i] * matrix[k][i];
      }
      if (k < j) {
        matrix[j][k] = matrix[k][k] > 0 ? rest / matrix[k][k] : 0;
      } else {
        matrix[j][j] = rest > least_own_share * least_own_share * whole ? std::sqrt(rest) : 0;
      }
    }
  }
  return matrix;
}

/// Element (j, j) of the inverse of the factored matrix.
Wide inverse_diagonal(const LowerTriangle& factor, std::size_t j) {
  std::vector<Wide> solution(factor.size());
  Wide squares = 0;
  for (std::size_t i = j; i < factor.size(); ++i) {
    Wide rest = i == j ? 1 : 0;
    for (std::size_t k = j; k < i; ++k) {
      rest -= factor[i][k] * solution[k];
    }
    solution[i] = factor[i][i] > 0 ? rest / factor[i][i] : 0;
    squares += solution[i] * solution[i];
  }
  return squares;
}

}  // namespace

Vector own_spreads(const Design& design, const Vector& centres, std::size_t rows) {
  const LowerTriangle factor = factor_in_order(cross_products(design, centres, rows));
  Vector spreads(design.size());
  for (std::size_t j = 0; j < design.size(); ++j) {
    if (factor[j][j] > 0) {
      spreads[j] = static_cast<double>(1 / std::sqrt(rows * inverse_diagonal(factor, j)));
    }
  }
  return spreads;
}

}  // namespace cenote::formula
