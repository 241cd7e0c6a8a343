#include "analysis/effects/divergence.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include <boost/math/distributions/normal.hpp>

#include "math/log_of_product.h"
#include "math/sorter.h"

namespace cenote {
namespace {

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
    : estimator_(estimator), sorted_(math::sorted(draws)) {
  if (estimator == DivergenceEstimator::HyPerf) {
    own_term_ = mean_log_distance(sorted_, true);
    return;
  }
  const Vector sorted = std::exchange(sorted_, {});
  fit_normal_scores(sorted);
  choose_points(sorted);
  own_term_ = mean_log_density_under(*this);
}

void Sample::fit_normal_scores(const Vector& sorted) {
  const boost::math::normal normal;
  const double outermost_score = -quantile(normal, draws_beyond_the_knots / sorted.size());
  const double least_width = 1e-13 * std::max(-sorted.front(), sorted.back()) + 1e-100;
  for (std::size_t k = 0; k <= segments; ++k) {
    const double knot = at_share(sorted, cdf(normal, outermost_score * (2.0 * k / segments - 1)));
    knots_[k] = k == 0 ? knot : std::max(knot, knots_[k - 1] + least_width);
  }
  const double spacing = 2 * outermost_score / segments;
  for (std::size_t above = 0; above < pieces_.size(); ++above) {
    const bool is_inside = above > 0 && above <= segments;
    const std::size_t anchor = above == 0 ? 0 : above - 1;
    const std::size_t length = is_inside ? 1 : segments_of_a_tail;
    const std::size_t first = std::min(anchor, segments - length);
    const double slope = spacing * length / (knots_[first + length] - knots_[first]);
    pieces_[above] = {knots_[anchor], spacing * anchor - outermost_score, slope, std::log(slope)};
  }
}

void Sample::choose_points(const Vector& sorted) {
  points_.assign(std::bit_ceil(points_of_the_mean), HUGE_VAL);
  for (std::size_t i = 0; i < points_of_the_mean; ++i) {
    points_[i] = at_share(sorted, (i + 0.5) / points_of_the_mean);
  }
  sums_.resize(points_of_the_mean + 1);
  for (std::size_t i = 0; i < points_of_the_mean; ++i) {
    const double distance = points_[i] - points_[points_of_the_mean / 2];
    sums_[i + 1] = {sums_[i].distances + distance, sums_[i].squares + distance * distance};
  }
}

/// Of some points, added up. The running sums serve unless their difference would lose its digits.
double Sample::squared_scores(const Piece& piece, std::size_t first, std::size_t end) const {
  constexpr double tolerable_cancellation = 1e6;
  if (piece.slope * piece.slope * sums_.back().squares < tolerable_cancellation) {
    const double middle =
        piece.score + piece.slope * (points_[points_of_the_mean / 2] - piece.anchor);
    return static_cast<double>(end - first) * middle * middle +
           piece.slope * (2 * middle * (sums_[end].distances - sums_[first].distances) +
                          piece.slope * (sums_[end].squares - sums_[first].squares));
  }
  double total = 0;
  for (std::size_t i = first; i < end; ++i) {
    total += std::pow(piece.score + piece.slope * (points_[i] - piece.anchor), 2);
  }
  return total;
}

/// Without its constant.
double Sample::mean_log_density_under(const Sample& other) const {
  // How many points lie below each knot. The searches go side by side, and without a branch.
  std::array<std::size_t, segments + 2> ends{};
  for (std::size_t step = points_.size() / 2; step > 0; step /= 2) {
    for (std::size_t k = 0; k <= segments; ++k) {
      ends[k] += step * static_cast<std::size_t>(points_[ends[k] + step - 1] < other.knots_[k]);
    }
  }
  ends.back() = points_of_the_mean;
  double total = 0;
  for (std::size_t k = 0, first = 0; k < ends.size(); first = ends[k++]) {
    if (ends[k] > first) {
      const Piece& piece = other.pieces_[k];
      total += static_cast<double>(ends[k] - first) * piece.log_slope -
               squared_scores(piece, first, ends[k]) / 2;
    }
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
