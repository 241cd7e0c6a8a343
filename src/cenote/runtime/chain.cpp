#include "cenote/runtime/chain.h"

#include <algorithm>
#include <cmath>

namespace cenote {
namespace {

/// Returns whether the density and its gradient are finite there.
bool evaluate(Density& density, Point& point) {
  point.log_density = density.log_density_gradient(point.position, point.gradient);
  return std::isfinite(point.log_density) &&
         std::ranges::all_of(point.gradient, [](double slope) { return std::isfinite(slope); });
}

Point find_start(Density& density, Rng& rng) {
  constexpr int tries = 50;
  Point point(density.dimension());

  for (const double radius : start_radii) {
    for (int i = 0; i < tries; ++i) {
      for (double& coordinate : point.position) {
        coordinate = radius * (2 * rng.uniform() - 1);
      }
      if (evaluate(density, point)) {
        return point;
      }
    }
  }
  throw NoStartingPoint();
}

/// On the wall of an exponential the gradient is so large that the first steps throw a chain out
/// of reach. Halving the position there gains more than it ever does on a normal's slope.
Point away_from_walls(Density& density, Point point) {
  constexpr double astronomically_low = -1e4;
  while (point.log_density < astronomically_low) {
    Point nearer = point;
    for (double& coordinate : nearer.position) {
      coordinate /= 2;
    }
    if (!evaluate(density, nearer) || nearer.log_density < 0.1 * point.log_density) {
      break;
    }
    point = nearer;
  }
  return point;
}

ChainState first_state(Density& density, const SamplerSettings& settings, Rng rng) {
  const Point start = away_from_walls(density, find_start(density, rng));
  return {rng, start,
          Warmup(density.dimension() > 0 ? settings.warmup : 0, settings.target_acceptance, start)};
}

}  // namespace

Chain::Chain(Density& density, const SamplerSettings& settings, std::uint64_t seed,
             std::size_t number)
    : density_(density),
      settings_(settings),
      state_(first_state(density, settings, Rng(seed, Rng::Purpose::Sampling, number))),
      whitened_density_(density, state_.warmup.metric()),
      whitened_(density.dimension()),
      nuts_(density.dimension(), settings.max_depth) {
  state_.warmup.set_first_step(find_first_step());
}

void Chain::whiten() {
  whitened_ = state_.point;
  whitened_density_.whiten(whitened_);
}

double Chain::find_first_step() {
  constexpr int most_halvings = 100;
  whiten();
  double step = 1;
  for (int i = 0;
       i < most_halvings && nuts_.probe(whitened_density_, whitened_, step, state_.rng) < 0.5;
       ++i) {
    step /= 2;
  }
  return step;
}

/// A chain that spent its warm-up in a minor mode has a step that does not fit the main one, and
/// diverges there at almost every transition. More draws would not help it. Divided steps are no
/// such sign: a chain in the neck of a funnel takes them too, and dropping its draws would bias it.
void Chain::warm_up_again_if_stuck(const TransitionStats& stats) {
  constexpr double remembered_draws = 100;
  constexpr double stuck_rate = 0.3;
  constexpr std::size_t most_repeats = 2;
  double& rate = state_.recent_divergence_rate;
  rate += ((stats.diverged ? 1 : 0) - rate) / remembered_draws;
  const bool may_repeat = settings_.warmup > 0 && !settings_.target_acceptance &&
                          state_.repeated_warmups < most_repeats;
  if (rate < stuck_rate || !may_repeat) {
    return;
  }
  rate = 0;
  // If warming up in place did not help, the place itself is a trap.
  if (++state_.repeated_warmups == most_repeats) {
    state_.point = away_from_walls(density_, find_start(density_, state_.rng));
  }
  state_.warmup = Warmup(settings_.warmup, std::nullopt, state_.point);
  state_.warmup.set_first_step(find_first_step());
}

TransitionStats Chain::advance() {
  if (density_.dimension() == 0) {  // every parameter was integrated out
    return {.log_density = state_.point.log_density,
            .acceptance_rate = 1,
            .energy = -state_.point.log_density};
  }
  whiten();
  TransitionStats stats =
      nuts_.transition(whitened_density_, whitened_, state_.warmup.stride(), state_.rng);
  // A chain that stays must stay exactly, or rounding would pass for a variance.
  if (stats.moved) {
    state_.point = whitened_;
    whitened_density_.unwhiten(state_.point);
  }
  stats.log_density = state_.point.log_density;
  if (is_warming_up()) {
    state_.warmup.observe(density_, state_.point, stats);
  } else {
    warm_up_again_if_stuck(stats);
  }
  return stats;
}

}  // namespace cenote
