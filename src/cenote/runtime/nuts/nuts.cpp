#include "cenote/runtime/nuts/nuts.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cenote {
namespace {

constexpr double divergent_energy_error = 1000;

/// Whether a stretch with these ends, whose momenta add up to `sum` + `extra`, turns back.
bool turns_back(const Vector& one_end, const Vector& other_end, const Vector& sum,
                const Vector& extra) {
  using math::dot;
  return dot(one_end, sum) + dot(one_end, extra) <= 0 ||
         dot(other_end, sum) + dot(other_end, extra) <= 0;
}

double acceptance_probability(double energy_error) {
  if (!std::isfinite(energy_error)) {
    return 0;
  }
  return energy_error > 0 ? std::exp(-energy_error) : 1;
}

}  // namespace

Nuts::Nuts(std::size_t dimension, std::size_t max_depth)
    : max_depth_(max_depth),
      forward_{Point(dimension), Vector(dimension)},
      backward_(forward_),
      whole_(dimension),
      spare_(max_depth, whole_) {}

void Nuts::start(Density& density, const Point& point, Rng& rng) {
  density_ = &density;
  rng_ = &rng;
  forward_.point = point;
  for (double& momentum : forward_.momentum) {
    momentum = rng.normal();
  }
  initial_energy_ = 0.5 * math::dot(forward_.momentum, forward_.momentum) - point.log_density;
}

TransitionStats Nuts::transition(Density& density, Point& point, double step_size, Rng& rng) {
  start(density, point, rng);
  backward_ = forward_;
  make_leaf(whole_, forward_, initial_energy_, 0);
  stats_ = {.step_size = step_size};
  bool ends_forward = true;
  while (stats_.tree_depth < max_depth_) {
    const bool goes_forward = rng.uniform() < 0.5;
    if (std::exchange(ends_forward, goes_forward) != goes_forward) {
      whole_.first_momentum.swap(whole_.last_momentum);
    }
    Span& extension = spare_[stats_.tree_depth];
    if (!grow(extension, stats_.tree_depth, goes_forward ? forward_ : backward_,
              goes_forward ? step_size : -step_size)) {
      break;
    }
    ++stats_.tree_depth;
    if (merge(whole_, extension, true)) {
      break;
    }
  }
  stats_.moved = point.position != whole_.candidate.position;
  point = whole_.candidate;
  stats_.log_density = point.log_density;
  stats_.energy = whole_.candidate_energy;
  stats_.acceptance_rate /= static_cast<double>(stats_.steps);
  return stats_;
}

double Nuts::probe(Density& density, const Point& point, double step_size, Rng& rng) {
  start(density, point, rng);
  return acceptance_probability(leapfrog(forward_, step_size) - initial_energy_);
}

double Nuts::leapfrog(Tip& tip, double step) {
  Point& point = tip.point;
  math::add_scaled(tip.momentum, step / 2, point.gradient);
  math::add_scaled(point.position, step, tip.momentum);
  point.log_density = density_->log_density_gradient(point.position, point.gradient);
  math::add_scaled(tip.momentum, step / 2, point.gradient);
  return 0.5 * math::dot(tip.momentum, tip.momentum) - point.log_density;
}

void Nuts::make_leaf(Span& span, const Tip& tip, double energy, double log_weight) {
  span.first_momentum = span.last_momentum = span.momentum_sum = tip.momentum;
  span.candidate = tip.point;
  span.candidate_energy = energy;
  span.log_weight = log_weight;
}

bool Nuts::grow(Span& span, std::size_t depth, Tip& tip, double step) {
  if (depth > 0) {
    Span& later = spare_[depth - 1];
    return grow(span, depth - 1, tip, step) && grow(later, depth - 1, tip, step) &&
           !merge(span, later, false);
  }
  const double energy = leapfrog(tip, step);
  const double error = energy - initial_energy_;
  ++stats_.steps;
  stats_.acceptance_rate += acceptance_probability(error);
  stats_.diverged = !std::isfinite(error) || error > divergent_energy_error;
  make_leaf(span, tip, energy, -error);
  return !stats_.diverged;
}

bool Nuts::merge(Span& span, Span& later, bool favour_later) {
  // The whole; then each half with the neighbouring point of the other.
  const bool turned =
      turns_back(span.first_momentum, later.last_momentum, span.momentum_sum, later.momentum_sum) ||
      turns_back(span.first_momentum, later.first_momentum, span.momentum_sum,
                 later.first_momentum) ||
      turns_back(span.last_momentum, later.last_momentum, later.momentum_sum, span.last_momentum);
  const double log_odds = later.log_weight - span.log_weight;
  const double smaller = std::exp(-std::abs(log_odds));
  const double share = log_odds > 0 ? 1 : smaller;
  if (rng_->uniform() < (favour_later ? share : share / (1 + smaller))) {
    std::swap(span.candidate, later.candidate);
    span.candidate_energy = later.candidate_energy;
  }
  span.log_weight = std::max(span.log_weight, later.log_weight) + std::log1p(smaller);
  math::add_scaled(span.momentum_sum, 1, later.momentum_sum);
  span.last_momentum.swap(later.last_momentum);
  return turned;
}

}  // namespace cenote
