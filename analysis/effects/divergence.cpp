#include "analysis/effects/divergence.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/math/distributions/normal.hpp>

#include "math/log_of_product.h"

namespace cenote {
namespace {

constexpr std::size_t segments = 12;
constexpr std::size_t segments_of_a_tail = 4;  // whose chord is continued beyond the knots
constexpr double draws_beyond_the_knots = 10;
constexpr std::size_t points_of_the_mean = 500;

/// That of two constants is infinite, which would make every sum of divergences so.
constexpr double largest_divergence = 1e9;

double at_share(const Vector& sorted, double share) {
  const double place = std::clamp(share * sorted.size() - 0.5, 0.0, sorted.size() - 1.0);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - below);
}

}  // namespace

Sample::Sample(std::span<const double> draws, DivergenceEstimator estimator)
    : estimator_(estimator), sorted_(draws.begin(), draws.end()) {
  std::ranges::sort(sorted_);
  if (estimator == DivergenceEstimator::HyPerf) {
    own_term_ = mean_log_distance(sorted_, true);
    return;
  }
  fit_normal_scores();
  own_term_ = mean_log_density_under(*this);
}

void Sample::fit_normal_scores() {
  const boost::math::normal normal;
  outermost_score_ = -quantile(normal, draws_beyond_the_knots / sorted_.size());
  const double least_width = 1e-13 * std::max(-sorted_.front(), sorted_.back()) + 1e-100;
  for (std::size_t k = 0; k <= segments; ++k) {
    const double knot = at_share(sorted_, cdf(normal, outermost_score_ * (2.0 * k / segments - 1)));
    knots_.push_back(k == 0 ? knot : std::max(knot, knots_.back() + least_width));
  }
}

/// Without its constant.
double Sample::log_density(double x) const {
  const std::size_t above = std::ranges::upper_bound(knots_, x) - knots_.begin();
  const bool is_inside = above > 0 && above <= segments;
  const std::size_t anchor = above == 0 ? 0 : above - 1;
  const std::size_t length = is_inside ? 1 : segments_of_a_tail;
  const std::size_t first = std::min(anchor, segments - length);
  const double spacing = 2 * outermost_score_ / segments;
  const double slope = spacing * length / (knots_[first + length] - knots_[first]);
  const double score = spacing * anchor - outermost_score_ + slope * (x - knots_[anchor]);
  return std::log(slope) - score * score / 2;
}

double Sample::mean_log_density_under(const Sample& other) const {
  double total = 0;
  for (std::size_t i = 0; i < points_of_the_mean; ++i) {
    total += other.log_density(at_share(sorted_, (i + 0.5) / points_of_the_mean));
  }
  return total / points_of_the_mean;
}

/// From each of the sorted points to the nearest draw. A repeated draw has no distance, and is
/// passed over.
double Sample::mean_log_distance(std::span<const double> points, bool skips_itself) const {
  math::LogOfProduct distances;
  std::size_t count = 0;
  std::size_t above = 0;
  for (const double point : points) {
    while (above < sorted_.size() && sorted_[above] <= point) {
      ++above;
    }
    const std::size_t back = skips_itself ? 2 : 1;
    constexpr double far = std::numeric_limits<double>::infinity();
    const double distance = std::min(above < sorted_.size() ? sorted_[above] - point : far,
                                     above >= back ? point - sorted_[above - back] : far);
    if (distance > 0) {
      distances.multiply(distance);
      ++count;
    }
  }
  return count > 0 ? distances.value() / count : -largest_divergence;
}

double Sample::divergence_from(const Sample& other) const {
  const double estimate = estimator_ == DivergenceEstimator::HyPerf
                              ? mean_log_distance(other.sorted_, false) - own_term_ +
                                    std::log(other.sorted_.size() / (sorted_.size() - 1.0))
                              : own_term_ - mean_log_density_under(other);
  return std::clamp(estimate, 0.0, largest_divergence);
}

}  // namespace cenote
