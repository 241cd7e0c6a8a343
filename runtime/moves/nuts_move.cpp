#include "runtime/moves/nuts_move.h"

#include <algorithm>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/vector.hpp>

namespace cenote {
namespace {

/// Standard coordinates may allow any step, but three of these just pass half their circle, where a
/// trajectory should end.
constexpr double largest_angle = 1.1;

/// A trajectory that ends at its U-turn mostly flips their signs, and leaves their sizes to mix
/// slowly. So half of the trajectories end here, where a draw is about a quarter circle away.
constexpr double short_path = 2;

/// NUTS walks half a circle to draw a point about a third of one away. Where all coordinates turn
/// alike, walking just that far costs little more than half. The length varies, so that it
/// resonates with no coordinate.
constexpr double shortest_walk = 1.8;
constexpr double longest_walk = 2.7;
constexpr double most_steps = 7;  // those of a shallow tree

/// The other transitions are of NUTS, which leaves a tail sooner.
constexpr double share_of_walks = 0.8;

}  // namespace

NutsMove::NutsMove(Density& density, const SamplerSettings& settings, Paths paths)
    : density_(density),
      target_acceptance_(settings.target_acceptance),
      paths_(settings.target_acceptance ? Paths::ToUTurn : paths),
      warmup_(0, target_acceptance_, Point(density.dimension())),
      whitened_density_(density, warmup_.metric()),
      whitened_(density.dimension()),
      nuts_(density.dimension(), settings.max_depth) {}

void NutsMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  constexpr double cautious_acceptance = 0.95;
  state.point.require_gradient(density_);
  warmup_ = Warmup(density_.dimension() > 0 ? request.length : 0,
                   request.is_cautious ? cautious_acceptance : target_acceptance_, state.point);
  if (!request.scale.empty()) {
    warmup_.set_first_scale(request.scale);
  }
  warmup_.set_first_step(find_first_step(state));
  choose_paths();
}

void NutsMove::choose_paths() {
  const DepthLearner& learned = warmup_.depth_learner();
  takes_short_paths_ = !is_warming_up() && paths_ != Paths::ToUTurn &&
                       learned.has_shallow_trees() &&
                       (paths_ == Paths::ShortBetweenSweeps || !learned.has_lagging_coordinate());
}

void NutsMove::whiten(const Point& point) {
  whitened_ = point;
  whitened_density_.whiten(whitened_);
}

double NutsMove::find_first_step(ChainState& state) {
  constexpr int most_halvings = 100;
  whiten(state.point);
  double step = 1;
  for (int i = 0;
       i < most_halvings && nuts_.probe(whitened_density_, whitened_, step, state.rng) < 0.5; ++i) {
    step /= 2;
  }
  return step;
}

TransitionStats NutsMove::transition(Stride stride, Rng& rng) {
  if (takes_short_paths_ && rng.uniform() < share_of_walks) {
    const double length = std::lerp(shortest_walk, longest_walk, rng.uniform());
    const double steps = std::clamp(length / stride.step_size + rng.uniform(), 1.0, most_steps);
    return nuts_.walk(whitened_density_, whitened_, stride, static_cast<std::size_t>(steps), rng);
  }
  if (density_.standard_coordinates() > 0 && rng.uniform() < 0.5) {
    stride.longest_path = short_path;
  }
  return nuts_.transition(whitened_density_, whitened_, stride, rng);
}

TransitionStats NutsMove::advance(ChainState& state) {
  Point& point = state.point;
  if (density_.dimension() == 0) {  // every parameter was integrated out
    return {.acceptance_rate = 1, .energy = -point.log_density};
  }
  point.require_gradient(density_);
  whiten(point);
  Stride stride = warmup_.stride();
  stride.least_depth = paths_ == Paths::ShortBetweenSweeps ? 0 : stride.least_depth;
  const double share_taken =
      density_.standard_coordinates() > 0 ? std::min(1.0, largest_angle / stride.step_size) : 1;
  stride.step_size *= share_taken;
  const TransitionStats stats = transition(stride, state.rng);
  // A chain that stays must stay exactly, or rounding would pass for a variance.
  if (stats.moved) {
    point = whitened_;
    whitened_density_.unwhiten(point);
  }

  if (is_warming_up()) {
    TransitionStats judged = stats;
    judged.acceptance_rate *= share_taken;  // or the step that is tuned would grow without end
    warmup_.observe(density_, point, judged);
    choose_paths();
  }
  return stats;
}

void NutsMove::save(cereal::BinaryOutputArchive& archive) const { archive(warmup_); }

void NutsMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  archive(warmup_);
  choose_paths();
}

}  // namespace cenote
