#pragma once

#include <memory>
#include <span>

#include <Eigen/Core>

#include "analysis/fourier/sparse/pattern.h"

namespace cenote::fourier {

/// What is regressed on: the configurations, and a target with mean 0 and variance 1.
struct Sample {
  Sample(std::span<const Measurement> measurements, bool takes_log);

  /// A pattern's column, centred.
  Eigen::VectorXd column_of(const Pattern& pattern) const;
  Eigen::Index rows() const { return y.size(); }

  Eigen::MatrixXd is_on;
  Eigen::VectorXd y;
  double mean;
  double sd;
  std::vector<std::uint32_t> varying_options;
};

/// A linear regression on some patterns, each with a normal prior on its weight. The weights and
/// the intercept are integrated out. A copy is cheap, so that a change can be tried on one.
class Regression {
 public:
  struct Member {
    Pattern pattern;
    Eigen::VectorXd column;
  };

  explicit Regression(const Sample& sample) : sample_(&sample) {}

  std::size_t size() const { return members_.size(); }
  const Pattern& pattern(std::size_t i) const { return members_[i]->pattern; }
  double prior_sd(std::size_t i) const { return prior_sds_[static_cast<Eigen::Index>(i)]; }
  double noise_sd() const { return noise_sd_; }

  /// In the place of member `i`, or after the last.
  void put(std::size_t i, Pattern pattern, double prior_sd);
  void remove(std::size_t i);
  void set_prior_sd(std::size_t i, double sd) { prior_sds_[static_cast<Eigen::Index>(i)] = sd; }
  void set_noise_sd(double sd) { noise_sd_ = sd; }

  /// The log density of the target, but for a constant.
  double log_evidence() const;
  /// Their posterior means.
  Eigen::VectorXd weights() const;
  Eigen::VectorXd residuals() const;

 private:
  Eigen::MatrixXd precision() const;

  const Sample* sample_;
  std::vector<std::shared_ptr<const Member>> members_;
  Eigen::MatrixXd products_;  // of the columns
  Eigen::VectorXd products_with_y_;
  Eigen::VectorXd prior_sds_;
  double noise_sd_ = 1;
};

}  // namespace cenote::fourier
