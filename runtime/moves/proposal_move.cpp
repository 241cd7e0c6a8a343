#include "runtime/moves/proposal_move.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

namespace cenote {
namespace {

constexpr std::size_t proposals_an_iteration = 2;
constexpr std::size_t period_of_nuts = 8;

/// That is an acceptance rate of about 0.6, with no draw far in the proposal's tails.
constexpr double longest_holding_time = 1.7;
constexpr std::size_t shortest_warmup = 300;

// Shares of the warm-up.
constexpr double first_draw = 0.1;
constexpr double first_trial = 0.25;
constexpr double last_trial = 0.5;
constexpr double retuning = 0.15;

}  // namespace

void ProposalMove::begin_warmup(ChainState& state, const WarmupRequest& request) {
  // A chain that must warm up again has met a posterior that is far from normal.
  if (iterations_ > 0 || request.length < shortest_warmup) {
    phase_ = Phase::NutsAlone;
  }
  warmup_ = request.length;
  iterations_ = 0;
  nuts_.begin_warmup(state, request);
}

TransitionStats ProposalMove::advance(ChainState& state) {
  ++iterations_;
  if (phase_ == Phase::Proposing && iterations_ <= warmup_) {
    return {};  // nothing is left to learn
  }
  if (phase_ == Phase::Proposing && iterations_ % period_of_nuts != 0) {
    return propose(state);
  }
  const TransitionStats stats = nuts_.advance(state);
  if (phase_ == Phase::Collecting && iterations_ > share(first_draw)) {
    collect(state);
  } else if (phase_ == Phase::Retuning) {
    retune(state);
  }
  return stats;
}

void ProposalMove::collect(ChainState& state) {
  draws_.push_back(state.point);
  if (iterations_ != share(first_trial) && iterations_ != share(last_trial)) {
    return;
  }
  if (fit_proposal(state.rng)) {
    phase_ = Phase::Retuning;
    nuts_.begin_warmup(state, {share(retuning), nuts_.metric().scale});
  } else if (iterations_ == share(last_trial)) {
    phase_ = Phase::NutsAlone;
  }
}

/// The further draws may find a tail. NUTS then warms up for all the time that is left.
void ProposalMove::retune(ChainState& state) {
  draws_.push_back(state.point);
  if (nuts_.is_warming_up()) {
    return;
  }
  phase_ = fit_proposal(state.rng) ? Phase::Proposing : Phase::NutsAlone;
  draws_.clear();
  if (phase_ == Phase::NutsAlone) {
    nuts_.begin_warmup(state, {warmup_ - iterations_, nuts_.metric().scale});
  }
}

bool ProposalMove::fit_proposal(Rng& rng) {
  proposal_.fit(density_, draws_);
  if (proposal_.holding_time(density_, draws_, rng) < longest_holding_time) {
    return true;
  }
  draws_.clear();  // the chain may not have reached the posterior by the first of them
  return false;
}

/// The energy is what NUTS would start from: that of the position, with a new momentum.
TransitionStats ProposalMove::propose(ChainState& state) {
  const double accepted = proposal_.step(density_, state.point, proposals_an_iteration, state.rng);
  return {.acceptance_rate = accepted,
          .step_size = nuts_.step_size(),
          .steps = proposals_an_iteration,
          .energy = state.rng.gamma(0.5 * density_.dimension()) - state.point.log_density};
}

void ProposalMove::save(cereal::BinaryOutputArchive& archive) const {
  archive(phase_, warmup_, iterations_, draws_, proposal_, nuts_.state_version());
  nuts_.save(archive);
}

void ProposalMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  std::uint32_t version = 0;
  archive(phase_, warmup_, iterations_, draws_, proposal_, version);
  nuts_.load(archive, version);
}

}  // namespace cenote
