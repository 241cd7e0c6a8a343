#include "runtime/moves/proposal_move.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

namespace cenote {
namespace {

constexpr std::size_t proposals_an_iteration = 2;
constexpr std::size_t iterations_a_turn_of_nuts = 8;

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
  may_propose_ = may_propose_ && iterations_ == 0 && request.length >= shortest_warmup;
  proposes_ = false;
  warmup_ = request.length;
  iterations_ = 0;
  nuts_.begin_warmup(state, request);
}

TransitionStats ProposalMove::advance(ChainState& state) {
  ++iterations_;
  const bool is_tuning_nuts = nuts_.is_warming_up();
  if (proposes_ && !is_tuning_nuts && iterations_ <= warmup_) {
    return {};  // nothing is left to learn
  }
  if (proposes_ && !is_tuning_nuts && iterations_ % iterations_a_turn_of_nuts != 0) {
    return propose(state);
  }
  const TransitionStats stats = nuts_.advance(state);
  if (may_propose_ && is_tuning_nuts && iterations_ > share(first_draw)) {
    learn(state);
  }
  return stats;
}

void ProposalMove::learn(ChainState& state) {
  draws_.push_back(state.point);
  if (proposes_ && !nuts_.is_warming_up()) {
    // The further draws may have found a tail. NUTS then warms up for all the time that is left.
    may_propose_ = false;
    proposes_ = fit_proposal(state.rng);
    if (!proposes_) {
      nuts_.begin_warmup(state, {warmup_ - iterations_, nuts_.metric().scale});
    }
  } else if (!proposes_ &&
             (iterations_ == share(first_trial) || iterations_ == share(last_trial))) {
    proposes_ = fit_proposal(state.rng);
    may_propose_ = proposes_ || iterations_ < share(last_trial);
    if (proposes_) {  // NUTS will have few turns, so a short warm-up replaces the rest of its own
      nuts_.begin_warmup(state, {share(retuning), nuts_.metric().scale});
    } else {
      draws_.clear();  // the chain may not have reached the posterior by the first of them
    }
  }
  if (!may_propose_) {
    draws_ = {};
  }
}

bool ProposalMove::fit_proposal(Rng& rng) {
  proposal_.fit(density_, draws_);
  return proposal_.holding_time(density_, draws_, rng) < longest_holding_time;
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
  archive(may_propose_, proposes_, warmup_, iterations_, draws_, proposal_, nuts_.state_version());
  nuts_.save(archive);
}

void ProposalMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  std::uint32_t version = 0;
  archive(may_propose_, proposes_, warmup_, iterations_, draws_, proposal_, version);
  nuts_.load(archive, version);
}

}  // namespace cenote
