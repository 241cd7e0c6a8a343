#pragma once

#include <array>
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
  static constexpr std::size_t segments = 12;

  /// Between two knots, or beyond the last: where the normal score is `score + slope * (x -
  /// anchor)`.
  struct Piece {
    double anchor;
    double score;
    double slope;
    double log_slope;
  };

  /// Of the points before one, about the middle one.
  struct Sums {
    double distances = 0;
    double squares = 0;
  };

  void fit_normal_scores(const Vector& sorted);
  void choose_points(const Vector& sorted);
  double squared_scores(const Piece& piece, std::size_t first, std::size_t end) const;
  double mean_log_density_under(const Sample& other) const;
  double mean_log_distance(std::span<const double> points, bool skips_itself) const;

  DivergenceEstimator estimator_;
  Vector sorted_;  // only for nearest neighbours
  /// A piecewise linear map from the draws to normal scores, which are equally spaced, gives a
  /// density that is exact for a normal, and has tails where nearest neighbours see nothing.
  std::array<double, segments + 1> knots_{};
  std::array<Piece, segments + 2> pieces_{};
  /// The quantiles over which a mean is taken, and after them infinities up to a power of two.
  Vector points_;
  std::vector<Sums> sums_;
  double own_term_ = 0;
};

}  // namespace cenote
