#include "runtime/chain.h"

#include <algorithm>
#include <cmath>

namespace cenote {
namespace {

constexpr std::size_t most_repeats = 2;
constexpr double cautious_acceptance = 0.95;

Point find_start(Density& density, Rng& rng) {
  constexpr int tries = 50;
  Point point(density.dimension());

  for (const double radius : start_radii) {
    for (int i = 0; i < tries; ++i) {
      for (double& coordinate : point.position) {
        coordinate = radius * (2 * rng.uniform() - 1);
      }
      if (point.evaluate(density)) {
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
    if (!nearer.evaluate(density) || nearer.log_density < 0.1 * point.log_density) {
      break;
    }
    point = nearer;
  }
  return point;
}

/// About two sds away, or less where that would fall far below the start.
std::optional<Point> scattered_about(Density& density, const ChainStart& start, Rng& rng) {
  Point point(density.dimension());
  point.position = start.position;
  if (!point.evaluate(density)) {
    return std::nullopt;
  }
  const double lowest = point.log_density - 10 - 3.0 * density.dimension();
  for (int halvings = -1; halvings < 30; ++halvings) {
    Point scattered = point;
    for (std::size_t i = 0; i < density.dimension(); ++i) {
      scattered.position[i] += std::ldexp(start.scale[i] * rng.normal(), -halvings);
    }
    if (scattered.evaluate(density) && scattered.log_density > lowest) {
      return scattered;
    }
  }
  return point;
}

Point first_point(Density& density, const std::optional<ChainStart>& start, Rng& rng) {
  const std::optional<Point> near = start ? scattered_about(density, *start, rng) : std::nullopt;
  return near ? *near : away_from_walls(density, find_start(density, rng));
}

ChainState first_state(Density& density, const SamplerSettings& settings,
                       const std::optional<ChainStart>& start, Rng rng) {
  const Point point = first_point(density, start, rng);
  Warmup warmup(density.dimension() > 0 ? settings.warmup : 0, settings.target_acceptance, point);
  if (start) {
    warmup.set_first_scale(start->scale);
  }
  return {rng, point, warmup};
}

}  // namespace

Chain::Chain(Density& density, const SamplerSettings& settings, std::uint64_t seed,
             std::size_t number, std::optional<ChainStart> start)
    : density_(density),
      settings_(settings),
      start_(std::move(start)),
      state_(first_state(density, settings, start_, Rng(seed, Rng::Purpose::Sampling, number))),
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
/// more draws would not help it. Divergences show that soon. Refused and divided steps are a sign
/// only in the long run: a chain in the neck of a funnel takes them too, and dropping its draws
/// would bias it.
void Chain::warm_up_again_if_sick(const TransitionStats& stats) {
  constexpr double remembered_draws = 100;
  constexpr double stuck_rate = 0.3;
  constexpr std::size_t draws_between_checks = 250;
  double& rate = state_.recent_divergence_rate;
  rate += ((stats.diverged ? 1 : 0) - rate) / remembered_draws;
  state_.health.add(stats.acceptance_rate, stats.was_irreversible);
  if (settings_.warmup == 0 || settings_.target_acceptance ||
      state_.repeated_warmups == most_repeats) {
    return;
  }
  if (rate >= stuck_rate) {
    warm_up_again(std::nullopt);
  } else if (state_.health.draws % draws_between_checks == 0 && state_.health.is_sick({})) {
    warm_up_again(cautious_acceptance);
  }
}

void Chain::warm_up_again(std::optional<double> target_acceptance) {
  state_.recent_divergence_rate = 0;
  state_.health = {};
  // If warming up in place did not help, the place itself is a trap.
  if (++state_.repeated_warmups == most_repeats) {
    state_.point = first_point(density_, start_, state_.rng);
  }
  state_.warmup = Warmup(settings_.warmup, target_acceptance, state_.point);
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
    warm_up_again_if_sick(stats);
  }
  return stats;
}

}  // namespace cenote
