#pragma once

#include <span>

#include "math/vectors.h"

namespace cenote {

enum class DivergenceEstimator {
  NormalScores,
  HyPerf,  // its authors': nearest neighbours, with the cross distances taken the other way round
};

/// Draws of one number, ready for Kullback-Leibler divergences from others.
class Sample {
 public:
  /// It needs `fewest_draws`.
  Sample(std::span<const double> draws, DivergenceEstimator estimator);
  static constexpr std::size_t fewest_draws = 50;

  /// KL(this || other), in nats.
  double divergence_from(const Sample& other) const;

 private:
  void fit_normal_scores();
  double log_density(double x) const;
  double mean_log_density_under(const Sample& other) const;
  double mean_log_distance(std::span<const double> points, bool skips_itself) const;

  DivergenceEstimator estimator_;
  Vector sorted_;
  /// A piecewise linear map from the draws to normal scores, which are equally spaced, gives a
  /// density that is exact for a normal, and has tails where nearest neighbours see nothing.
  Vector knots_;
  double outermost_score_ = 0;
  double own_term_ = 0;
};

}  // namespace cenote
