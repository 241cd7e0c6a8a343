#include "runtime/adapt/proposal.h"

#include <algorithm>
#include <cmath>

#include "runtime/adapt/window.h"
#include "runtime/transition.h"

namespace cenote {
namespace {

/// Its tails must be heavier than those of a scale's logarithm, which are exponential.
constexpr double freedom = 7;

}  // namespace

void Proposal::fit(Density& density, const std::vector<Point>& draws) {
  Window window(density.dimension());
  for (const Point& draw : draws) {
    window.add(draw, 0);
  }
  metric_ = {Vector(density.dimension(), 1)};
  window.update_whole(metric_, 1);
  // Under a unit normal, a position plus its gradient is the mean.
  centre_.assign(density.dimension(), 0);
  const WhitenedDensity whitened(density, metric_);
  for (Point draw : draws) {
    whitened.whiten(draw);
    math::add_scaled(draw.position, 1, draw.gradient);
    math::add_scaled(centre_, 1.0 / draws.size(), draw.position);
  }
}

Point Proposal::propose(Density& whitened, Rng& rng) const {
  const double spread = std::sqrt(freedom / (2 * rng.gamma(freedom / 2)));
  Point point(centre_.size());
  for (std::size_t i = 0; i < centre_.size(); ++i) {
    point.position[i] = centre_[i] + spread * rng.normal();
  }
  point.log_density = whitened.log_density(point.position);
  return point;
}

double Proposal::log_weight(const Point& point) const {
  double squares = 0;
  for (std::size_t i = 0; i < centre_.size(); ++i) {
    squares += std::pow(point.position[i] - centre_[i], 2);
  }
  const double weight =
      point.log_density + 0.5 * (freedom + centre_.size()) * std::log1p(squares / freedom);
  return std::isfinite(weight) ? weight : -HUGE_VAL;
}

double Proposal::holding_time(Density& density, const std::vector<Point>& draws, Rng& rng) const {
  constexpr std::size_t trials = 60;
  WhitenedDensity whitened(density, metric_);
  Vector weights(trials);
  std::ranges::generate(weights, [&] { return log_weight(propose(whitened, rng)); });
  double time = 0;
  for (Point draw : draws) {
    whitened.whiten(draw);
    const double own = log_weight(draw);
    double accepted = 0;
    for (const double weight : weights) {
      accepted += acceptance_probability(own - weight);
    }
    time += trials / accepted;
  }
  return time / draws.size();
}

double Proposal::step(Density& density, Point& point, std::size_t count, Rng& rng) const {
  WhitenedDensity whitened(density, metric_);
  Point present = point;
  whitened.whiten(present);
  bool has_moved = false;
  double accepted = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Point proposed = propose(whitened, rng);
    const double probability = acceptance_probability(log_weight(present) - log_weight(proposed));
    accepted += probability;
    if (rng.uniform() < probability) {
      present = std::move(proposed);
      has_moved = true;
    }
  }
  if (has_moved) {
    whitened.unwhiten(present);
    point = std::move(present);
    point.forget_gradient();
  }
  return accepted / count;
}

}  // namespace cenote
