#include "runtime/adapt/warmup.h"

#include <algorithm>
#include <utility>

namespace cenote {
namespace {

constexpr double highest_target = 0.99;

// Shares of the warm-up.
constexpr double early_end = 0.3;    // short windows, while the chain finds the posterior
constexpr double depth_start = 0.5;  // from here, the draws show which coordinates are slow
constexpr double metric_end = 0.85;  // after it, only the step is tuned

// Far from the posterior every step is inaccurate, and so are the long ones that warm-up tries.
constexpr std::size_t late_halvings = 3;
constexpr std::size_t sampling_halvings = 6;

/// Each stretch adds work to every leapfrog step, so a slight one does not pay.
constexpr double notable_variance = 2;

constexpr std::size_t early_window = 10;
constexpr std::size_t fewest_draws_for_scale = 5;
constexpr std::size_t fewest_draws_for_structure = 50;

}  // namespace

Warmup::Warmup(std::size_t length, std::optional<double> target_acceptance, const Point& start)
    : length_(length),
      target_(target_acceptance.value_or(default_target_acceptance)),
      may_raise_target_(!target_acceptance),
      foreground_(start.position.size()),
      background_(foreground_),
      window_end_(next_window_end()),
      depth_learner_(start.position.size()) {
  for (const double slope : start.gradient) {
    metric_.scale.push_back(slope != 0 ? 1 / std::sqrt(std::clamp(std::abs(slope), 1e-10, 1e40))
                                       : 1);
  }
}

double Warmup::step_size() const {
  if (!is_done()) {
    return averaging_.step();
  }
  return final_log_steps_.count() >= early_window ? std::exp(final_log_steps_.mean())
                                                  : averaging_.average_step();
}

Stride Warmup::stride() const {
  if (is_done()) {
    return {step_size(), sampling_halvings, least_depth_};
  }
  return {step_size(), seen_ > share(early_end) ? late_halvings : 0};
}

void Warmup::observe(Density& density, Point& point, const TransitionStats& stats) {
  ++seen_;
  tune_step(stats);
  if (seen_ > share(depth_start)) {
    depth_learner_.observe(point.position, stats.tree_depth);
    least_depth_ = is_done() ? depth_learner_.least_depth() : 0;
  }
  if (seen_ > share(metric_end)) {
    foreground_ = background_ = Window();  // their draws would be most of a checkpoint
    return;
  }
  density.observe(point.position);
  foreground_.add(point, density.standard_coordinates());
  background_.add(point, density.standard_coordinates());
  // The parts of a whole metric belong together, so it changes only at a window's end.
  if (foreground_.size() >= fewest_draws_for_scale && metric_.warp.empty()) {
    foreground_.update_scale(metric_.scale);
  }
  if (seen_ == window_end_) {
    end_window(density, point);
  }
}

void Warmup::tune_step(const TransitionStats& stats) {
  // Dual averaging tries steps that are far too long; only a divergence at a usual one is a sign.
  if (may_raise_target_ && stats.diverged && seen_ > share(early_end) &&
      stats.step_size <= 2 * averaging_.average_step()) {
    target_ = std::min(highest_target, (2 * target_ + 1) / 3);
  }
  averaging_.observe(stats.acceptance_rate, target_);
  if (seen_ > share(metric_end) + early_window) {
    final_log_steps_.add(std::log(averaging_.step()));
  }
}

void Warmup::end_window(Density& density, Point& point) {
  const bool is_last = seen_ == share(metric_end);
  const bool may_reparameterise =
      !is_last && seen_ >= last_reparameterised_ + fewest_draws_for_structure;
  if (may_reparameterise) {
    last_reparameterised_ = seen_;
  }
  const Window empty(point.position.size());
  if (may_reparameterise && density.reparameterise(point.position)) {
    point.log_density = density.log_density_gradient(point.position, point.gradient);
    metric_ = {metric_.scale};
    background_ = empty;
    depth_learner_ = DepthLearner(point.position.size());
  } else if (foreground_.size() >= fewest_draws_for_structure) {
    foreground_.update_whole(metric_, notable_variance);
  }
  foreground_ = std::exchange(background_, empty);
  window_end_ = next_window_end();
}

std::size_t Warmup::next_window_end() {
  if (seen_ < share(early_end)) {
    return std::min(seen_ + early_window, share(early_end));
  }
  const std::size_t end = seen_ + late_window_;
  late_window_ += late_window_ / 2;
  // A window with no room for its successor takes what is left.
  return end + late_window_ > share(metric_end) ? share(metric_end) : end;
}

}  // namespace cenote
