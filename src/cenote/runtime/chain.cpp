#include "cenote/runtime/chain.h"

#include <algorithm>
#include <cmath>

namespace cenote {
namespace {

/// Stan's rule first: uniform within 2 of the origin. Then nearer and farther, for data of
/// unusual size.
Point find_start(Density& density, Rng& rng) {
  constexpr int tries = 50;
  Point point(density.dimension());
  const auto is_finite = [](double value) { return std::isfinite(value); };
  for (const double radius : {2.0, 0.1, 1e-4, 20.0}) {
    for (int i = 0; i < tries; ++i) {
      for (double& coordinate : point.position) {
        coordinate = radius * (2 * rng.uniform() - 1);
      }
      point.log_density = density.log_density_gradient(point.position, point.gradient);
      if (is_finite(point.log_density) && std::ranges::all_of(point.gradient, is_finite)) {
        return point;
      }
    }
  }
  throw NoStartingPoint();
}

ChainState first_state(Density& density, const SamplerSettings& settings, Rng rng) {
  const Point start = find_start(density, rng);
  return {rng, start, Warmup(settings.warmup, settings.target_acceptance, start)};
}

}  // namespace

Chain::Chain(Density& density, const SamplerSettings& settings, std::uint64_t seed,
             std::size_t number)
    : density_(density),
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

TransitionStats Chain::advance() {
  whiten();
  TransitionStats stats =
      nuts_.transition(whitened_density_, whitened_, state_.warmup.step_size(), state_.rng);
  // A chain that stays must stay exactly, or rounding would pass for a variance.
  if (stats.moved) {
    state_.point = whitened_;
    whitened_density_.unwhiten(state_.point);
  }
  stats.log_density = state_.point.log_density;
  if (is_warming_up()) {
    state_.warmup.observe(density_, state_.point, stats);
  }
  return stats;
}

}  // namespace cenote
