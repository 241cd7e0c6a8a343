#include "math/spline.h"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace cenote::math {
namespace {

using Eigen::MatrixXd;

/// A constant, a line, and for each inner knot the function whose second derivative is 1 there and
/// 0 at the others. The knots are taken to span from 0 to 1.
Vector pieces_at(std::span<const double> knots, double value) {
  const auto scaled = [&](double x) {
    return (x - knots.front()) / (knots.back() - knots.front());
  };
  const double x = scaled(value);
  Vector pieces{1, x};
  for (std::size_t j = 1; j + 1 < knots.size(); ++j) {
    const double a = scaled(knots[j - 1]);
    const double b = scaled(knots[j]);
    const double c = scaled(knots[j + 1]);
    pieces.push_back(x <= b ? std::pow(std::max(0.0, x - a), 3) / (6 * (b - a))
                            : (c - a) / 2 * (x - (a + b + c) / 3) +
                                  std::pow(std::max(0.0, c - x), 3) / (6 * (c - b)));
  }
  return pieces;
}

Vector knots_among(std::span<const double> values, std::size_t count) {
  Vector distinct(values.begin(), values.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  Vector knots(count);
  for (std::size_t i = 0; i < count; ++i) {
    knots[i] = distinct[(i * (distinct.size() - 1) + (count - 1) / 2) / (count - 1)];
  }
  return knots;
}

/// The integral of the product of the second derivatives of each two inner knots' pieces.
MatrixXd penalty_of(const Vector& knots) {
  const auto inner = static_cast<Eigen::Index>(knots.size() - 2);
  MatrixXd penalty = MatrixXd::Zero(inner, inner);
  for (Eigen::Index j = 0; j < inner; ++j) {
    penalty(j, j) = (knots[j + 2] - knots[j]) / 3;
    if (j > 0) {
      penalty(j, j - 1) = penalty(j - 1, j) = (knots[j + 1] - knots[j]) / 6;
    }
  }
  return penalty / (knots.back() - knots.front());
}

}  // namespace

/// The basis of Demmler and Reinsch (1975).
Vector SplineBasis::learn(std::span<const double> values, std::size_t columns) {
  Vector stored = knots_among(values, columns + 1);
  const auto rows = static_cast<Eigen::Index>(values.size());
  const auto curves = static_cast<Eigen::Index>(columns - 1);
  MatrixXd pieces(rows, curves + 2);
  for (Eigen::Index row = 0; row < rows; ++row) {
    pieces.row(row) = Eigen::RowVectorXd::Map(pieces_at(stored, values[row]).data(), curves + 2);
  }
  const auto mean_product = [&](const MatrixXd& a, const MatrixXd& b) -> MatrixXd {
    return (pieces * a).transpose() * (pieces * b) / rows;
  };
  MatrixXd weights = MatrixXd::Identity(curves + 2, curves + 2);
  for (Eigen::Index fixed = 0; fixed < 2; ++fixed) {
    weights.col(fixed) /= std::sqrt(mean_product(weights.col(fixed), weights.col(fixed))(0, 0));
    const MatrixXd later = weights.rightCols(curves + 1 - fixed);
    weights.rightCols(later.cols()) -= weights.col(fixed) * mean_product(weights.col(fixed), later);
  }
  const MatrixXd curved = weights.rightCols(curves);
  const Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> modes(mean_product(curved, curved),
                                                                 penalty_of(stored));
  weights.col(1) *= height_of_line;
  weights.rightCols(curves) =
      curved * modes.eigenvectors().rowwise().reverse() / std::sqrt(modes.eigenvalues().sum());
  stored.insert(stored.end(), weights.col(1).data(), weights.data() + weights.size());
  return stored;
}

Vector SplineBasis::at(double value) const {
  const Vector pieces = pieces_at(knots_, value);
  Vector columns(knots_.size() - 1);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    columns[k] = dot(pieces, weights_.subspan(k * pieces.size(), pieces.size()));
  }
  return columns;
}

}  // namespace cenote::math
