#include "math/elimination.h"

#include <cmath>
#include <ranges>
#include <utility>

#include <Eigen/Cholesky>

namespace cenote::math {
namespace {

using Eigen::Index;

/// A coefficient's reach is its prior sd times its column's norm, in units of the noise. Up to this
/// reach, forming the rows' covariance loses at most four digits.
constexpr double mild_reach = 100;

}  // namespace

Elimination::Elimination(Matrix rows, Vector prior_sds, bool may_go_by_rows)
    : rows_(std::move(rows)), prior_sds_(std::move(prior_sds)) {
  for (Index left = (prior_sds_.array() != 0).count(); left > 0; --left) {
    Index widest = 0;
    double widest_reach = -1;
    for (Index j = 1; j < rows_.cols(); ++j) {
      const double reach = prior_sds_[j] != 0 ? prior_sds_[j] * rows_.col(j).norm() : -1;
      if (reach > widest_reach) {
        widest = j;
        widest_reach = reach;
      }
    }
    if (may_go_by_rows && left > rows_.rows() && widest_reach <= mild_reach) {
      eliminate_by_rows();
      return;
    }
    eliminate(widest);
  }
}

void Elimination::eliminate(Index column) {
  // Pivot on the column's largest element, so that the reflection does not swamp rows of small
  // numbers with the rounding errors of large ones.
  Index pivot = 0;
  rows_.col(column).cwiseAbs().maxCoeff(&pivot);
  const double length = rows_.col(column).norm();
  if (length > 0) {
    const double gathered = -std::copysign(length, rows_(pivot, column));
    Vector mirror = rows_.col(column);
    mirror[pivot] -= gathered;
    const double weight = 1 / (gathered * mirror[pivot]);
    for (Index j = 0; j < rows_.cols(); ++j) {
      rows_.col(j) += (weight * mirror.dot(rows_.col(j))) * mirror;
    }
    rows_.col(column).setZero();
    rows_(pivot, column) = gathered;
  }
  const double prior_sd = std::exchange(prior_sds_[column], 0);
  const bool is_flat = std::isinf(prior_sd);
  const double shrinkage = 1 / std::hypot(1, prior_sd * length);
  steps_.push_back({column, rows_.row(pivot), shrinkage * shrinkage,
                    is_flat ? 1 / length : prior_sd * shrinkage});
  rows_.row(pivot) *= shrinkage;
  log_determinant_ += std::log(is_flat ? 1 / length : shrinkage);
}

void Elimination::eliminate_by_rows() {
  const Matrix scaled = rows_ * prior_sds_.asDiagonal();
  Matrix covariance = scaled * scaled.transpose();
  covariance.diagonal().array() += 1;
  noise_factor_ = covariance.llt().matrixL();
  noise_factor_.triangularView<Eigen::Lower>().solveInPlace(rows_);
  log_determinant_ -= noise_factor_.diagonal().array().log().sum();
}

/// Draws by Matheron's rule: a draw from the prior, corrected by its residual. That is accurate as
/// long as no posterior is far narrower than its prior.
Elimination::Vector Elimination::solve_by_rows(const Vector& centres,
                                               const std::function<double()>& noise) const {
  const auto normals = [&](Index count) {
    Vector draws(count);
    for (double& draw : draws) {
      draw = noise();
    }
    return draws;
  };
  const Vector from_prior = prior_sds_.cwiseProduct(normals(rows_.cols()));
  Matrix missed = normals(rows_.rows());
  noise_factor_.triangularView<Eigen::Lower>().solveInPlace(missed);
  missed = residual(centres) - rows_ * from_prior - missed;
  return from_prior + prior_sds_.cwiseAbs2().cwiseProduct(rows_.transpose() * missed);
}

Elimination::Coefficients Elimination::solve(const Vector& centres,
                                             const std::function<double()>& noise) const {
  Vector deviation =
      noise_factor_.size() > 0 ? solve_by_rows(centres, noise) : Vector::Zero(centres.size());
  Vector total = centres + deviation;
  for (const Step& step : std::views::reverse(steps_)) {
    const Index j = step.column;
    total[j] = 0;
    const double rest = step.row[0] - step.row.dot(total);
    const double scatter = step.sd * noise();
    deviation[j] = step.gain() * (rest - step.row[j] * centres[j]) + scatter;
    total[j] = step.prior_share * centres[j] + step.gain() * rest + scatter;
  }
  return {std::move(deviation), std::move(total)};
}

Elimination::Matrix Elimination::covariance_root() const {
  Matrix root = Matrix::Zero(rows_.cols(), static_cast<Index>(steps_.size()));
  for (Index i = root.cols(); i-- > 0;) {
    const Step& step = steps_[i];
    for (Index later = i + 1; later < root.cols(); ++later) {
      root(step.column, later) = -step.gain() * step.row.dot(root.col(later));
    }
    root(step.column, i) = step.sd;
  }
  return root;
}

}  // namespace cenote::math
