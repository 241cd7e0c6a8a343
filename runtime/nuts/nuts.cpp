#include "runtime/nuts/nuts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cenote {
namespace {

constexpr double divergent_energy_error = 1000;

/// The U-turn criterion for a part of a trajectory, given the momenta at its two ends and the sum
/// of all its momenta, which is `sum` + `extra`.
bool turns_back(const Vector& one_end, const Vector& other_end, const Vector& sum,
                const Vector& extra) {
  const auto [along_one, along_other] = math::dots_with_sum(one_end, other_end, sum, extra);
  return along_one <= 0 || along_other <= 0;
}

double log_of_sum(double log_a, double log_b) {
  return std::max(log_a, log_b) + std::log1p(std::exp(-std::abs(log_a - log_b)));
}

}  // namespace

Nuts::Nuts(std::size_t dimension, std::size_t max_depth)
    : max_depth_(max_depth),
      integrator_(dimension),
      forward_(dimension),
      backward_(dimension),
      whole_(dimension),
      spare_(max_depth, whole_),
      of_extension_(dimension) {}

void Nuts::start(Density& density, const Point& point, const Stride& stride, Rng& rng) {
  density_ = &density;
  rng_ = &rng;
  forward_.point = point;
  for (double& momentum : forward_.momentum) {
    momentum = rng.normal();
  }
  forward_.energy = 0.5 * math::dot(forward_.momentum, forward_.momentum) - point.log_density;
  initial_energy_ = forward_.energy;
  stride_ = stride;
  attempts_ = 0;
  stats_ = {.step_size = stride.step_size, .energy = initial_energy_};
}

TransitionStats Nuts::finish(const Point& point) {
  stats_.log_density = point.log_density;
  stats_.acceptance_rate /= static_cast<double>(attempts_);
  return stats_;
}

TransitionStats Nuts::transition(Density& density, Point& point, const Stride& stride, Rng& rng) {
  start(density, point, stride, rng);
  backward_ = forward_;
  whole_.first_momentum = forward_.momentum;
  whole_.is_point = true;
  double log_weight = 0;
  bool ends_forward = true;
  while (stats_.tree_depth < max_depth_) {
    const bool goes_forward = rng.uniform() < 0.5;
    if (std::exchange(ends_forward, goes_forward) != goes_forward && !whole_.is_point) {
      whole_.first_momentum.swap(whole_.last_momentum);
    }
    Span& extension = spare_[stats_.tree_depth];
    of_extension_.log_weight = -std::numeric_limits<double>::infinity();
    if (!grow(extension, stats_.tree_depth, goes_forward ? forward_ : backward_,
              goes_forward ? stride.step_size : -stride.step_size)) {
      break;
    }
    ++stats_.tree_depth;
    // Biased progressive sampling: the new half is favoured, since it lies farther from the start.
    if (rng.uniform() < std::exp(of_extension_.log_weight - log_weight)) {
      stats_.moved = stats_.moved || point.position != of_extension_.point.position;
      std::swap(point, of_extension_.point);
      stats_.energy = of_extension_.energy;
    }
    log_weight = log_of_sum(log_weight, of_extension_.log_weight);
    const double path =
        (std::ldexp(1.0, static_cast<int>(stats_.tree_depth)) - 1) * stride.step_size;
    if ((merge(whole_, extension) && stats_.tree_depth >= stride.least_depth) ||
        path >= stride.longest_path) {
      break;
    }
  }
  return finish(point);
}

TransitionStats Nuts::walk(Density& density, Point& point, const Stride& stride, std::size_t steps,
                           Rng& rng) {
  start(density, point, stride, rng);
  bool is_whole = true;
  while (is_whole && attempts_ < steps) {
    is_whole = take_step(whole_, forward_, stride.step_size);
  }
  if (is_whole && rng.uniform() < acceptance_probability(forward_.energy - initial_energy_)) {
    stats_.moved = point.position != forward_.point.position;
    stats_.energy = forward_.energy;
    std::swap(point, forward_.point);
  }
  return finish(point);
}

double Nuts::probe(Density& density, const Point& point, double step_size, Rng& rng) {
  start(density, point, {step_size}, rng);
  return acceptance_probability(integrator_.step(density, forward_, step_size, 0).undivided_energy -
                                initial_energy_);
}

bool Nuts::grow(Span& span, std::size_t depth, PhasePoint& tip, double step) {
  if (depth == 0) {
    const bool is_taken = take_step(span, tip, step);
    if (is_taken) {
      offer(tip);
    }
    return is_taken;
  }
  Span& later = spare_[depth - 1];
  return grow(span, depth - 1, tip, step) && grow(later, depth - 1, tip, step) &&
         (!merge(span, later) || depth < stride_.least_depth);
}

bool Nuts::take_step(Span& span, PhasePoint& tip, double step) {
  using Kind = Integrator::Outcome::Kind;
  const Integrator::Outcome outcome = integrator_.step(*density_, tip, step, stride_.most_halvings);
  ++attempts_;
  stats_.steps += outcome.gradients;
  stats_.acceptance_rate += acceptance_probability(outcome.undivided_energy - initial_energy_);
  stats_.diverged =
      outcome.kind == Kind::Diverged || tip.energy - initial_energy_ > divergent_energy_error;
  stats_.divided_steps += outcome.gradients > 1 ? 1 : 0;
  stats_.was_irreversible = outcome.kind == Kind::Irreversible;
  if (stats_.diverged || stats_.was_irreversible) {
    return false;
  }
  span.first_momentum = tip.momentum;
  span.is_point = true;
  return true;
}

void Nuts::offer(const PhasePoint& tip) {
  const double log_weight = initial_energy_ - tip.energy;
  of_extension_.log_weight = log_of_sum(of_extension_.log_weight, log_weight);
  if (rng_->uniform() < std::exp(log_weight - of_extension_.log_weight)) {
    of_extension_.point = tip.point;
    of_extension_.energy = tip.energy;
  }
}

bool Nuts::merge(Span& span, Span& later) {
  // Check the merged span for a U-turn, and then each half together with the nearest point of the
  // other. For two single points, those further checks would repeat the first.
  const bool turned =
      turns_back(span.first_momentum, later.last(), span.sum(), later.sum()) ||
      (!span.is_point &&
       (turns_back(span.first_momentum, later.first_momentum, span.sum(), later.first_momentum) ||
        turns_back(span.last(), later.last(), later.sum(), span.last())));
  math::add_scaled(span.momentum_sum, span.sum(), 1, later.sum());
  span.last_momentum.swap(later.is_point ? later.first_momentum : later.last_momentum);
  span.is_point = false;
  return turned;
}

}  // namespace cenote
