#include "compiler/starts/least_squares.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "math/vectors.h"

namespace cenote {
namespace {

/// The location of some rows, as linear in some coordinates.
class LinearisedRows {
 public:
  LinearisedRows(const ir::Observed& likelihood, ElementEvaluator& evaluate,
                 std::span<double> position)
      : likelihood_(likelihood),
        evaluate_(evaluate),
        position_(position),
        shapes_(position.size(), Shape::Unknown) {}

  /// Returns whether the row's location could be computed.
  bool add(std::size_t row) {
    const double response = evaluate_(likelihood_.response, {likelihood_.row}, row);
    const double location = location_of(row);
    const double residual =
        (likelihood_.link == ir::Link::Log ? std::log(response) : response) - location;
    if (!std::isfinite(residual)) {
      return false;
    }
    for (const std::size_t i : coordinates_just_read()) {
      const double slope = shapes_[i] == Shape::Curved ? 0 : moved(row, i, 1) - location;
      if (shapes_[i] == Shape::Unknown && slope != 0) {
        const double bend = moved(row, i, -1) - location + slope;
        shapes_[i] = std::abs(bend) < 1e-6 * std::abs(slope) ? Shape::Linear : Shape::Curved;
      }
      if (shapes_[i] == Shape::Linear) {
        slopes_.push_back({residuals_.size(), i, slope});
      }
    }
    residuals_.push_back(residual);
    return true;
  }

  std::size_t size() const { return slopes_.size(); }

  /// By conjugate gradients on the normal equations, with each column scaled to unit length.
  double solve() {
    constexpr int most_steps = 30;
    const Vector lengths = normalise_columns();
    Vector pulls = times_transposed(residuals_);
    Vector direction = pulls;
    double squares = math::dot(pulls, pulls);
    const double negligible = 1e-20 * squares;
    for (int step = 0; step < most_steps && squares > negligible; ++step) {
      const Vector change = times(direction);
      const double length = squares / math::dot(change, change);
      math::add_scaled(residuals_, -length, change);
      for (std::size_t i = 0; i < position_.size(); ++i) {
        position_[i] += lengths[i] > 0 ? length * direction[i] / lengths[i] : 0;
      }
      pulls = times_transposed(residuals_);
      const double before = std::exchange(squares, math::dot(pulls, pulls));
      math::add_scaled(direction, pulls, squares / before, Vector(direction));
    }
    return std::sqrt(math::dot(residuals_, residuals_) / residuals_.size());
  }

 private:
  enum class Shape { Unknown, Linear, Curved };

  struct Slope {
    std::size_t row;
    std::size_t coordinate;
    double value;
  };

  double location_of(std::size_t row) {
    return evaluate_(likelihood_.location, {likelihood_.row}, row);
  }

  double moved(std::size_t row, std::size_t coordinate, double step) {
    const double kept = std::exchange(position_[coordinate], position_[coordinate] + step);
    const double location = location_of(row);
    position_[coordinate] = kept;
    return location;
  }

  std::vector<std::size_t> coordinates_just_read() const {
    std::vector<std::size_t> coordinates;
    for (const double* read : evaluate_.arguments_read()) {
      if (!std::less<>()(read, position_.data()) &&
          std::less<>()(read, position_.data() + position_.size())) {
        coordinates.push_back(read - position_.data());
      }
    }
    std::ranges::sort(coordinates);
    coordinates.erase(std::ranges::unique(coordinates).begin(), coordinates.end());
    return coordinates;
  }

  Vector normalise_columns() {
    Vector lengths(position_.size());
    for (const Slope& slope : slopes_) {
      lengths[slope.coordinate] += slope.value * slope.value;
    }
    std::ranges::transform(lengths, lengths.begin(), [](double sum) { return std::sqrt(sum); });
    for (Slope& slope : slopes_) {
      slope.value /= lengths[slope.coordinate];
    }
    return lengths;
  }

  Vector times(const Vector& by_coordinate) const {
    Vector by_row(residuals_.size());
    for (const Slope& slope : slopes_) {
      by_row[slope.row] += slope.value * by_coordinate[slope.coordinate];
    }
    return by_row;
  }

  Vector times_transposed(const Vector& by_row) const {
    Vector by_coordinate(position_.size());
    for (const Slope& slope : slopes_) {
      by_coordinate[slope.coordinate] += slope.value * by_row[slope.row];
    }
    return by_coordinate;
  }

  const ir::Observed& likelihood_;
  ElementEvaluator& evaluate_;
  std::span<double> position_;
  std::vector<Shape> shapes_;
  std::vector<Slope> slopes_;
  Vector residuals_;
};

}  // namespace

double fit_by_least_squares(const ir::Observed& likelihood, ElementEvaluator& evaluate,
                            std::span<double> position, Rng& rng) {
  // Interpreting a row is slow, so only enough of them are taken, in a random order.
  constexpr std::size_t rows_a_coordinate = 20;
  constexpr std::size_t most_slopes = 20'000;
  if (!likelihood.location) {
    return NAN;
  }
  std::vector<std::size_t> rows(likelihood.row.extent);
  std::iota(rows.begin(), rows.end(), 0);
  LinearisedRows linearised(likelihood, evaluate, position);
  const std::size_t enough = std::min(rows.size(), rows_a_coordinate * position.size());
  for (std::size_t i = 0; i < enough && linearised.size() < most_slopes; ++i) {
    std::swap(rows[i], rows[i + rng.below(rows.size() - i)]);
    if (!linearised.add(rows[i])) {
      return NAN;
    }
  }
  return linearised.solve();
}

}  // namespace cenote
