#include "runtime/moves/block_move.h"

#include <utility>

namespace cenote {

Point BlockMove::conditioned_on(const Point& whole) {
  Point own(density_->dimension());
  own.position = density_->condition_on(whole.position);
  own.evaluate(*density_);
  return own;
}

/// The request's scale is that of the whole position, in which the coordinates are far narrower.
void BlockMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  Point whole = std::exchange(state.point, conditioned_on(state.point));
  nuts_.begin_warmup(state, {.length = request.length, .is_cautious = request.is_cautious});
  state.point = std::move(whole);
}

TransitionStats BlockMove::advance(ChainState& state) {
  Point whole = std::exchange(state.point, conditioned_on(state.point));
  TransitionStats stats = nuts_.advance(state);
  if (!density_->draw_block(state.point.position, state.rng, whole.position)) {
    stats.diverged = true;
  }
  whole.forget_density();
  state.point = std::move(whole);
  return stats;
}

}  // namespace cenote
