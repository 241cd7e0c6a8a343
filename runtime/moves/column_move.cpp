#include "runtime/moves/column_move.h"

#include <cmath>
#include <utility>

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

#include "runtime/columns/start.h"

namespace cenote {
namespace {

using Phase = ColumnSweep::Phase;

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

void ColumnMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  warmup_ = request.length;
  iterations_ = 0;
  learner_ = RoundLearner(warmup_, autocorrelation_time_for(model_->design()));
  Peak peak = find_start(whole_, *model_, sweep_, state.point.position, state.rng);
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
  Point whole = std::exchange(state.point, sweep_.condition_on(state.point.position, state.rng));
  TransitionStats stats = nuts_.advance(state);
  if (std::isfinite(state.point.log_density)) {
    model_->carry(state.point.position, whole.position);
  }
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
