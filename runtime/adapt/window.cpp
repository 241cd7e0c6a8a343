#include "runtime/adapt/window.h"

#include <cmath>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace cenote {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Spectrum = Eigen::SelfAdjointEigenSolver<MatrixXd>;

/// With more dimensions, a window has too few draws to estimate correlations. With more points,
/// estimating them costs too much, so only the latest are kept.
constexpr std::size_t most_dimensions = 2000;
constexpr std::size_t most_points = 500;

/// Added to both covariances, so that S is 1 in directions that the window has not seen.
constexpr double ridge = 1e-5;

MatrixXd covariance(const MatrixXd& centred) {
  MatrixXd products = centred * centred.transpose() / static_cast<double>(centred.cols());
  products.diagonal().array() += ridge;
  return products;
}

/// The S that solves S gradients S = draws, for two covariance matrices. With the Cholesky
/// factorisation gradients = L L', S = inverse(L') sqrt(L' draws L) inverse(L).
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

/// From draws and gradients that are centred and scaled, one in each column.
std::vector<Stretch> find_stretches(const MatrixXd& draws, const MatrixXd& gradients,
                                    double notable_variance) {
  const MatrixXd basis = spanning_basis(draws, gradients);
  const Spectrum spectrum(geometric_mean(covariance(basis.transpose() * draws),
                                         covariance(basis.transpose() * gradients)));
  std::vector<Stretch> stretches;
  if (spectrum.info() != Eigen::Success || !spectrum.eigenvectors().allFinite()) {
    return stretches;
  }
  for (Index k = 0; k < basis.cols(); ++k) {
    const double variance = spectrum.eigenvalues()[k];
    if (variance > 0 && std::max(variance, 1 / variance) > notable_variance) {
      const Eigen::VectorXd direction = basis * spectrum.eigenvectors().col(k);
      stretches.push_back({{direction.begin(), direction.end()}, std::sqrt(variance)});
    }
  }
  return stretches;
}

void set_scale(double& scale, const Moments& draws, const Moments& gradients) {
  // A constant gradient says nothing about the scale, so the variance of the draws is used then.
  const double ratio = draws.variance() / gradients.variance();
  const double value = std::sqrt(gradients.variance() > 0 ? std::sqrt(ratio) : draws.variance());
  if (std::isnormal(value)) {
    scale = value;
  }
}

}  // namespace

void Window::add(const Point& point, std::size_t standard) {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    positions_[i].add(point.position[i]);
    gradients_[i].add(point.gradient[i]);
  }
  if (const std::size_t others = positions_.size() - standard;
      others > 0 && others <= most_dimensions) {
    if (points_.size() < most_points) {
      points_.emplace_back();
    }
    Point& kept = points_[size_ % most_points] = point;
    kept.position.resize(others);
    kept.gradient.resize(others);
  }
  ++size_;
}

void Window::update_scale(Vector& scale) const {
  for (std::size_t i = 0; i < scale.size(); ++i) {
    set_scale(scale[i], positions_[i], gradients_[i]);
  }
}

void Window::update_whole(Metric& metric, double notable_variance) const {
  const std::size_t others = points_.empty() ? 0 : points_[0].position.size();
  for (std::size_t i = others; i < positions_.size(); ++i) {
    set_scale(metric.scale[i], positions_[i], gradients_[i]);
  }
  if (others == 0) {
    return;
  }
  const std::size_t count = points_.size();
  MatrixXd draws(others, count);
  MatrixXd gradients(others, count);
  Vector x(count);
  Vector slope(count);
  metric.warp = {};
  for (Index i = 0; i < draws.rows(); ++i) {
    for (std::size_t n = 0; n < count; ++n) {
      x[n] = points_[n].position[i];
      slope[n] = points_[n].gradient[i];
    }
    const Bend bend = fit_bend(x, slope);
    metric.warp.push_back(bend);
    Moments of_draws;
    Moments of_gradients;
    for (Index n = 0; n < draws.cols(); ++n) {
      const Bend::Straightened point = bend.straighten(x[n], slope[n]);
      of_draws.add(draws(i, n) = point.position);
      of_gradients.add(gradients(i, n) = point.gradient);
    }
    set_scale(metric.scale[i], of_draws, of_gradients);
    draws.row(i) = (draws.row(i).array() - of_draws.mean()) / metric.scale[i];
    gradients.row(i) = (gradients.row(i).array() - of_gradients.mean()) * metric.scale[i];
  }
  metric.stretches = find_stretches(draws, gradients, notable_variance);
}

}  // namespace cenote
