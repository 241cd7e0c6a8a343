#include "runtime/moves/column_move.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

namespace cenote {
namespace {

using Phase = ColumnSweep::Phase;

constexpr std::size_t settling_turns = 40;
constexpr std::size_t turns_for_spreads = 20;
constexpr std::size_t gradients_a_climb = 30;

/// Where a round is dear, fewer effective draws are enough.
double autocorrelation_time_for(const math::columns::Design& design) {
  constexpr std::size_t many_cells = 2'000'000;
  return design.places() * design.columns() < many_cells ? 2 : 3;
}

}  // namespace

ColumnMove::ColumnMove(Density& whole, std::unique_ptr<math::columns::Model> model,
                       const SamplerSettings& settings)
    : whole_(whole),
      model_(std::move(model)),
      sweep_(*model_),
      nuts_(*model_, settings, NutsMove::Paths::ShortBetweenSweeps) {}

Point ColumnMove::conditioned_on(std::span<const double> whole, Rng& rng) {
  Point own(model_->dimension());
  own.position = model_->condition_on(whole, sweep_.draw_grips(whole, rng));
  own.evaluate(*model_);
  return own;
}

Peak ColumnMove::climb_at(Vector& whole, Rng& rng) {
  Peak peak{conditioned_on(whole, rng)};
  if (model_->dimension() > 0 && std::isfinite(peak.point.log_density)) {
    peak = climb(*model_, peak.point, gradients_a_climb);
    model_->carry(peak.point.position, whole);
  }
  return peak;
}

/// Before each sweep the other parameters climb to their peak, since they may be off by many powers
/// of ten. Returns roughly the log of the mass where that ends.
double ColumnMove::settle(Vector& whole, Rng& rng) {
  Moments log_mass;
  for (std::size_t turn = 0; turn < settling_turns; ++turn) {
    climb_at(whole, rng);
    model_->fit_stand_ins_at(whole);
    sweep_.run(whole, Phase::Settling, rng);
    if (turn >= settling_turns / 2) {
      log_mass.add(whole_.log_density(whole) + sweep_.log_volume());
    }
  }
  return log_mass.mean();
}

/// The chain starts without effects, and with as much noise as that needs. With too little, many
/// columns would fit the noise, and keep it small.
///
/// If few columns matter, their spreads may explain them all, while the shared effects' scale is
/// tiny. No one column can lead there or back, so the chain tries both.
void ColumnMove::find_start(Vector& whole, Rng& rng) {
  sweep_.forget();
  sweep_.clear_effects(whole);
  const double log_mass = settle(whole, rng);
  Vector other = whole;
  if (!sweep_.explain_by_spreads(other)) {
    return;
  }
  sweep_.forget();
  for (std::size_t turn = 0; turn < turns_for_spreads; ++turn) {
    sweep_.explain_by_spreads(other);
    climb_at(other, rng);
    sweep_.run(other, Phase::Settling, rng);
  }
  const double other_log_mass = settle(other, rng);
  if (other_log_mass > log_mass) {
    whole = std::move(other);
  } else {
    sweep_.forget();
    settle(whole, rng);
  }
}

void ColumnMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  warmup_ = request.length;
  iterations_ = 0;
  learner_ = RoundLearner(warmup_, autocorrelation_time_for(model_->design()));
  find_start(state.point.position, state.rng);
  Peak peak = climb_at(state.point.position, state.rng);
  Point whole = std::exchange(state.point, std::move(peak.point));
  // At a peak the gradient says nothing of the widths, from which NUTS would otherwise begin.
  nuts_.begin_warmup(state, {warmup_, peak.scale, request.is_cautious});
  state.point = std::move(whole);
  state.point.forget_density();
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
  ++iterations_;
  TransitionStats stats = run_round(state);
  for (std::size_t round = 1; round < learner_.rounds(); ++round) {
    TransitionStats later = run_round(state);
    later.was_irreversible = false;  // a chain's health is judged by their share of the turns
    stats = combined(stats, later);
  }
  if (iterations_ <= warmup_) {
    learner_.observe(own_, state.point.position);
  }
  state.point.forget_density();
  return stats;
}

void ColumnMove::save(cereal::BinaryOutputArchive& archive) const {
  archive(warmup_, iterations_, learner_, sweep_, nuts_.state_version());
  nuts_.save(archive);
}

void ColumnMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  std::uint32_t version = 0;
  archive(warmup_, iterations_, learner_, sweep_, version);
  nuts_.load(archive, version);
}

}  // namespace cenote
