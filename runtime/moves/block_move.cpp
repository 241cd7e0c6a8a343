#include "runtime/moves/block_move.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <cereal/archives/binary.hpp>

#include "runtime/modes/climb.h"

namespace cenote {
namespace {

constexpr std::size_t gradients_a_climb = 100;

/// Climbs again with one coordinate far off, as where a scale takes up what a prior keeps the
/// intercept from.
Peak highest_around(Density& density, const Peak& first, Rng& rng) {
  constexpr std::size_t most_coordinates = 8;
  constexpr double far = 8;
  constexpr double clearly_higher = 10;  // so that chains stay apart in modes of like mass
  std::vector<std::size_t> coordinates(density.dimension());
  std::iota(coordinates.begin(), coordinates.end(), 0);
  rng.shuffle(coordinates);
  coordinates.resize(std::min(coordinates.size(), most_coordinates));
  Peak highest = first;
  for (const std::size_t i : coordinates) {
    Point start = first.point;
    start.position[i] += far;
    if (!start.evaluate(density)) {
      continue;
    }
    const Peak other = climb(density, start, gradients_a_climb);
    if (other.is_summit && other.point.log_density > highest.point.log_density + clearly_higher) {
      highest = other;
    }
  }
  return highest;
}

}  // namespace

Point BlockMove::conditioned_on(const Point& whole) {
  Point own(density_->dimension());
  own.position = density_->condition_on(whole.position);
  own.evaluate(*density_);
  return own;
}

/// At a chain's start the scales may be off by many powers of ten, and the density then changes too
/// much between turns for NUTS to adapt to it. So the first turns settle the block:
///
/// 1. All blocks are 0, and each in turn is set to its mean near the origin. Random effects would
///    do harm, since blocks whose errors cancel keep them.
/// 2. The next turn searches for the highest peak.
/// 3. The others climb to the nearest one.
void BlockMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  constexpr std::size_t most_settling_turns = 12;
  settling_turns_ = std::min(most_settling_turns, (request.length + 3) / 4);
  turns_ = 0;
  after_settling_ = {.length = request.length - settling_turns_,
                     .is_cautious = request.is_cautious};
  density_->clear_block(state.point.position);
  state.point.forget_density();
  if (settling_turns_ == 0) {
    Point whole = std::exchange(state.point, conditioned_on(state.point));
    nuts_.begin_warmup(state, after_settling_);
    state.point = std::move(whole);
  }
}

void BlockMove::settle(ChainState& state) {
  constexpr double towards_origin = 0.25;
  Point& own = state.point;
  Vector widths;
  if (turns_ == 1) {
    for (double& coordinate : own.position) {
      coordinate *= towards_origin;
    }
    own.evaluate(*density_);
  } else if (density_->dimension() > 0 && std::isfinite(own.log_density)) {
    Peak peak = climb(*density_, own, gradients_a_climb);
    if (turns_ == 2) {
      peak = highest_around(*density_, peak, state.rng);
    }
    own = peak.point;
    widths = peak.scale;
  }
  if (turns_ == settling_turns_) {
    // At a peak the gradient says nothing of the widths, from which NUTS would otherwise begin.
    nuts_.begin_warmup(state, {after_settling_.length, widths, after_settling_.is_cautious});
  }
}

TransitionStats BlockMove::advance(ChainState& state) {
  if (turns_ < waiting_turns_ && turns_ + 1 < settling_turns_) {
    ++turns_;
    return {};
  }
  Point whole = std::exchange(state.point, conditioned_on(state.point));
  const bool is_settling = ++turns_ <= settling_turns_;
  TransitionStats stats;
  if (is_settling) {
    settle(state);
  } else {
    stats = nuts_.advance(state);
  }
  Rng* rng = is_settling && turns_ == 1 && waiting_turns_ == 0 ? nullptr : &state.rng;
  if (!density_->draw_block(state.point.position, rng, whole.position)) {
    stats.diverged = true;
  }
  whole.forget_density();
  state.point = std::move(whole);
  return stats;
}

void BlockMove::save(cereal::BinaryOutputArchive& archive) const {
  archive(turns_, settling_turns_, after_settling_.length, after_settling_.is_cautious,
          nuts_.state_version());
  nuts_.save(archive);
}

void BlockMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  std::uint32_t version = 0;
  archive(turns_, settling_turns_, after_settling_.length, after_settling_.is_cautious, version);
  nuts_.load(archive, version);
}

}  // namespace cenote
