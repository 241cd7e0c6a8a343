#include "analysis/fourier/sparse/regression.h"

#include <cmath>
#include <limits>

#include <Eigen/Cholesky>

#include "math/log_of_product.h"

namespace cenote::fourier {

using Eigen::Index;

Sample::Sample(std::span<const Measurement> measurements, bool takes_log)
    : is_on(measurements.size(), measurements[0].configuration.size()), y(measurements.size()) {
  for (Index row = 0; row < rows(); ++row) {
    const Measurement& measurement = measurements[row];
    y[row] = takes_log ? std::log(measurement.value) : measurement.value;
    for (Index option = 0; option < is_on.cols(); ++option) {
      is_on(row, option) = measurement.configuration[option] == '1' ? 1 : 0;
    }
  }
  const bool is_constant = y.minCoeff() == y.maxCoeff();
  mean = is_constant ? y[0] : (y / rows()).sum();
  y.array() -= mean;
  sd = y.stableNorm() / std::sqrt(rows());
  y /= is_constant ? 1 : sd;
  for (std::uint32_t option = 0; option < is_on.cols(); ++option) {
    if (is_on.col(option).minCoeff() < is_on.col(option).maxCoeff()) {
      varying_options.push_back(option);
    }
  }
}

Eigen::VectorXd Sample::column_of(const Pattern& pattern) const {
  const bool is_odd = pattern.kind == Pattern::Kind::Odd;
  Eigen::VectorXd column = Eigen::VectorXd::Constant(rows(), is_odd ? -0.5 : 1);
  for (const auto& [option, value] : pattern.values) {
    const auto on = is_on.col(option).array();
    if (is_odd) {
      column.array() *= 1 - 2 * on;
    } else if (value) {
      column.array() *= on;
    } else {
      column.array() *= 1 - on;
    }
  }
  column.array() -= column.mean();
  return column;
}

void Regression::put(std::size_t i, Pattern pattern, double prior_sd) {
  const auto at = static_cast<Index>(i);
  if (i == size()) {
    members_.emplace_back();
    products_.conservativeResize(at + 1, at + 1);
    products_with_y_.conservativeResize(at + 1);
    prior_sds_.conservativeResize(at + 1);
  }
  Eigen::VectorXd column = sample_->column_of(pattern);
  members_[i] = std::make_shared<const Member>(Member{std::move(pattern), std::move(column)});
  for (Index j = 0; j < products_.rows(); ++j) {
    products_(at, j) = products_(j, at) = members_[i]->column.dot(members_[j]->column);
  }
  products_with_y_[at] = members_[i]->column.dot(sample_->y);
  prior_sds_[at] = prior_sd;
}

void Regression::remove(std::size_t i) {
  const auto at = static_cast<Index>(i);
  const Index last = products_.rows() - 1;
  members_[i] = members_.back();
  products_.row(at) = products_.row(last);
  products_.col(at) = products_.col(last);
  products_with_y_[at] = products_with_y_[last];
  prior_sds_[at] = prior_sds_[last];
  members_.pop_back();
  products_.conservativeResize(last, last);
  products_with_y_.conservativeResize(last);
  prior_sds_.conservativeResize(last);
}

/// Of the weights, times the noise's variance.
Eigen::MatrixXd Regression::precision() const {
  Eigen::MatrixXd matrix = products_;
  matrix.diagonal().array() += (noise_sd_ / prior_sds_.array()).square();
  return matrix;
}

double Regression::log_evidence() const {
  Eigen::MatrixXd matrix = precision();
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factor(matrix);
  if (factor.info() != Eigen::Success) {
    return -std::numeric_limits<double>::infinity();
  }
  const auto rows = static_cast<double>(sample_->rows());
  const double explained = factor.matrixL().solve(products_with_y_).squaredNorm();
  const double unexplained = std::max(0.0, rows - explained);
  math::LogOfProduct narrowing;
  for (Index j = 0; j < matrix.rows(); ++j) {
    narrowing.multiply(matrix(j, j) * prior_sds_[j] / noise_sd_);
  }
  return -(rows - 1) * std::log(noise_sd_) - narrowing.value() -
         unexplained / (2 * noise_sd_ * noise_sd_);
}

Eigen::VectorXd Regression::weights() const { return precision().llt().solve(products_with_y_); }

Eigen::VectorXd Regression::residuals() const {
  const Eigen::VectorXd fitted = weights();
  Eigen::VectorXd rest = sample_->y;
  for (Index j = 0; j < fitted.size(); ++j) {
    rest -= fitted[j] * members_[j]->column;
  }
  return rest;
}

}  // namespace cenote::fourier
