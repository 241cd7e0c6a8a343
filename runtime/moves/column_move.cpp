#include "runtime/moves/column_move.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

#include "runtime/modes/climb.h"

namespace cenote {
namespace {

using Phase = ColumnSweep::Phase;

constexpr std::size_t most_settling_turns = 20;
constexpr std::size_t gradients_a_climb = 30;

/// Where a round is dear, fewer effective draws are enough.
double autocorrelation_time_for(const math::columns::Design& design) {
  constexpr std::size_t many_cells = 2'000'000;
  return design.places() * design.columns() < many_cells ? 2 : 3;
}

}  // namespace

ColumnMove::ColumnMove(std::unique_ptr<math::columns::Model> model, const SamplerSettings& settings)
    : model_(std::move(model)),
      sweep_(*model_),
      nuts_(*model_, settings, NutsMove::Paths::ShortBetweenSweeps) {}

std::size_t ColumnMove::settling_turns() const {
  return std::min(most_settling_turns, (warmup_ + 3) / 4);
}

Point ColumnMove::conditioned_on(std::span<const double> whole, Rng& rng) {
  Point own(model_->dimension());
  own.position = model_->condition_on(whole, sweep_.draw_grips(whole, rng));
  own.evaluate(*model_);
  return own;
}

void ColumnMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  warmup_ = request.length;
  is_cautious_ = request.is_cautious;
  iterations_ = 0;
  learner_ = RoundLearner(warmup_, autocorrelation_time_for(model_->design()));
  sweep_.begin_warmup(state.point.position);
  state.point.forget_density();
  if (warmup_ == 0) {
    begin_nuts(state, conditioned_on(state.point.position, state.rng), {});
  }
}

void ColumnMove::begin_nuts(ChainState& state, Point own, const Vector& widths) {
  Point whole = std::exchange(state.point, std::move(own));
  nuts_.begin_warmup(state, {warmup_ - iterations_, widths, is_cautious_});
  state.point = std::move(whole);
}

/// The chain starts without effects, and with as much noise as that needs. With too little, many
/// columns would fit the noise, and keep it small. Then the other parameters climb to their peak
/// after each sweep, since they may be off by many powers of ten.
void ColumnMove::settle(ChainState& state) {
  Vector& whole = state.point.position;
  if (iterations_ > 1) {
    model_->fit_stand_ins_at(whole);
    sweep_.run(whole, Phase::Settling, state.rng);
  }
  Peak peak{conditioned_on(whole, state.rng)};
  if (model_->dimension() > 0 && std::isfinite(peak.point.log_density)) {
    peak = climb(*model_, peak.point, gradients_a_climb);
    model_->carry(peak.point.position, whole);
  }
  own_ = peak.point.position;
  if (iterations_ == settling_turns()) {
    begin_nuts(state, peak.point, peak.scale);
  }
}

TransitionStats ColumnMove::run_round(ChainState& state) {
  const bool is_learning = iterations_ <= warmup_;
  const bool is_sound =
      sweep_.run(state.point.position, is_learning ? Phase::Learning : Phase::Sampling, state.rng);
  Point whole = std::exchange(state.point, conditioned_on(state.point.position, state.rng));
  TransitionStats stats = nuts_.advance(state);
  model_->carry(state.point.position, whole.position);
  own_ = std::exchange(state.point, std::move(whole)).position;
  stats.diverged = stats.diverged || !is_sound;
  return stats;
}

TransitionStats ColumnMove::advance(ChainState& state) {
  TransitionStats stats;
  if (++iterations_ <= settling_turns()) {
    settle(state);
  } else {
    stats = run_round(state);
    for (std::size_t round = 1; round < learner_.rounds(); ++round) {
      stats = combined(stats, run_round(state));
    }
  }
  if (iterations_ <= warmup_) {
    learner_.observe(own_, state.point.position);
  }
  state.point.forget_density();
  return stats;
}

void ColumnMove::save(cereal::BinaryOutputArchive& archive) const {
  archive(warmup_, is_cautious_, iterations_, learner_, sweep_, nuts_.state_version());
  nuts_.save(archive);
}

void ColumnMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  std::uint32_t version = 0;
  archive(warmup_, is_cautious_, iterations_, learner_, sweep_, version);
  nuts_.load(archive, version);
}

}  // namespace cenote
