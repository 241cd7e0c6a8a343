#include "runtime/moves/block_move.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <cereal/archives/binary.hpp>

#include "runtime/modes/climb.h"

namespace cenote {

Point BlockMove::conditioned_on(const Point& whole) {
  Point own(density_->dimension());
  own.position = density_->condition_on(whole.position);
  own.evaluate(*density_);
  return own;
}

/// The request's scale is that of the whole position, in which the coordinates are far narrower.
void BlockMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  constexpr std::size_t most_climbs = 12;
  climbs_left_ = std::min(most_climbs, (request.length + 3) / 4);
  after_climbs_ = {.length = request.length - climbs_left_, .is_cautious = request.is_cautious};
  // Random effects could be off by many powers of ten, so each block starts at 0, and is first
  // drawn at the chain's starting scales.
  density_->clear_block(state.point.position);
  state.point.forget_density();
  has_drawn_ = false;
  if (climbs_left_ == 0) {
    Point whole = std::exchange(state.point, conditioned_on(state.point));
    nuts_.begin_warmup(state, after_climbs_);
    state.point = std::move(whole);
  }
}

/// At a chain's start the scales may be off by many powers of ten, and the density then
/// changes too much between turns for NUTS to adapt to it. So the first turns go to its peak
/// instead.
void BlockMove::climb_towards_posterior(ChainState& state) {
  constexpr std::size_t most_gradients = 100;
  if (std::exchange(has_drawn_, true) && density_->dimension() > 0 &&
      std::isfinite(state.point.log_density)) {
    state.point = climb(*density_, state.point, most_gradients).point;
  }
  if (--climbs_left_ == 0) {
    nuts_.begin_warmup(state, after_climbs_);
  }
}

TransitionStats BlockMove::advance(ChainState& state) {
  Point whole = std::exchange(state.point, conditioned_on(state.point));
  TransitionStats stats;
  if (climbs_left_ > 0) {
    climb_towards_posterior(state);
  } else {
    stats = nuts_.advance(state);
  }
  if (!density_->draw_block(state.point.position, state.rng, whole.position)) {
    stats.diverged = true;
  }
  whole.forget_density();
  state.point = std::move(whole);
  return stats;
}

void BlockMove::save(cereal::BinaryOutputArchive& archive) const {
  archive(has_drawn_, climbs_left_, after_climbs_.length, after_climbs_.is_cautious,
          nuts_.state_version());
  nuts_.save(archive);
}

void BlockMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  std::uint32_t version = 0;
  archive(has_drawn_, climbs_left_, after_climbs_.length, after_climbs_.is_cautious, version);
  nuts_.load(archive, version);
}

}  // namespace cenote
