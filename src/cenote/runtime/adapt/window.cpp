#include "cenote/runtime/adapt/window.h"

#include <cmath>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace cenote {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Spectrum = Eigen::SelfAdjointEigenSolver<MatrixXd>;

/// Beyond these, a window is too short to find directions, or finding them costs too much.
constexpr std::size_t most_dimensions = 2000;
constexpr std::size_t most_points = 500;

/// A direction whose variance is within this factor of 1 costs more a step than it gains.
constexpr double notable_variance = 2;

/// Added to both covariances, so that S is 1 in directions that the window has not seen.
constexpr double ridge = 1e-5;

MatrixXd covariance(const MatrixXd& centred) {
  MatrixXd products = centred * centred.transpose() / static_cast<double>(centred.cols());
  products.diagonal().array() += ridge;
  return products;
}

/// With gradients = L L', S = inverse(L') sqrt(L' draws L) inverse(L).
MatrixXd geometric_mean(const MatrixXd& draws, const MatrixXd& gradients) {
  const MatrixXd upper = gradients.llt().matrixU();
  const Spectrum inner(upper * draws * upper.transpose());
  const MatrixXd root =
      inner.eigenvectors() * inner.eigenvalues().cwiseAbs().cwiseSqrt().cwiseSqrt().asDiagonal();
  const MatrixXd half = upper.triangularView<Eigen::Upper>().solve(root);
  return half * half.transpose();
}

/// An orthonormal basis that contains every draw and gradient.
MatrixXd spanning_basis(const MatrixXd& draws, const MatrixXd& gradients) {
  const Index dimension = draws.rows();
  if (dimension <= 2 * draws.cols()) {
    return MatrixXd::Identity(dimension, dimension);
  }
  MatrixXd both(dimension, 2 * draws.cols());
  both << draws, gradients;
  return Eigen::HouseholderQR<MatrixXd>(both).householderQ() *
         MatrixXd::Identity(dimension, both.cols());
}

}  // namespace

void Window::add(const Point& point) {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    positions_[i].add(point.position[i]);
    gradients_[i].add(point.gradient[i]);
  }
  if (positions_.size() <= most_dimensions) {
    if (points_.size() < most_points) {
      points_.emplace_back();
    }
    points_[size_ % most_points] = point;
  }
  ++size_;
}

void Window::update_scale(Vector& scale) const {
  for (std::size_t i = 0; i < scale.size(); ++i) {
    // A gradient that never changes says nothing; then the draws' own variance serves.
    const double draws = positions_[i].variance();
    const double gradients = gradients_[i].variance();
    const double value = std::sqrt(gradients > 0 ? std::sqrt(draws / gradients) : draws);
    if (std::isnormal(value)) {
      scale[i] = value;
    }
  }
}

std::vector<Stretch> Window::find_stretches(const Vector& scale) const {
  if (points_.empty() || scale.size() < 2) {
    return {};
  }
  MatrixXd draws(scale.size(), points_.size());
  MatrixXd gradients(scale.size(), points_.size());
  for (Index n = 0; n < draws.cols(); ++n) {
    for (Index i = 0; i < draws.rows(); ++i) {
      draws(i, n) = (points_[n].position[i] - positions_[i].mean()) / scale[i];
      gradients(i, n) = (points_[n].gradient[i] - gradients_[i].mean()) * scale[i];
    }
  }
  const MatrixXd basis = spanning_basis(draws, gradients);
  const Spectrum spectrum(geometric_mean(covariance(basis.transpose() * draws),
                                         covariance(basis.transpose() * gradients)));
  std::vector<Stretch> stretches;
  if (spectrum.info() != Eigen::Success || !spectrum.eigenvectors().allFinite()) {
    return stretches;
  }
  for (Index k = 0; k < basis.cols(); ++k) {
    const double variance = spectrum.eigenvalues()[k];
    if (variance > 0 && std::abs(std::log(variance)) > std::log(notable_variance)) {
      const Eigen::VectorXd direction = basis * spectrum.eigenvectors().col(k);
      stretches.push_back({{direction.begin(), direction.end()}, std::sqrt(variance)});
    }
  }
  return stretches;
}

}  // namespace cenote
