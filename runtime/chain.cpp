#include "runtime/chain.h"

#include <algorithm>

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include "support/error.h"

namespace cenote {
namespace {

constexpr std::size_t most_repeats = 2;

/// The core of a checkpoint has no place for a version, so another state of NUTS needs another
/// format.
constexpr std::uint32_t version_of_nuts = 1;

}  // namespace

Chain::Chain(Density& density, const SamplerSettings& settings, std::uint64_t seed,
             std::size_t number, std::optional<ChainStart> start, Moves moves)
    : density_(density),
      settings_(settings),
      start_(std::move(start)),
      state_{Rng(seed, Rng::Purpose::Sampling, number), Point()},
      moves_(std::move(moves)) {
  if (moves_.empty()) {
    moves_.push_back(std::make_unique<NutsMove>(density, settings));
  }
  state_.point = first_point(density, start_, state_.rng);
  begin_warmup({settings.warmup, start_ ? start_->scale : Vector()});
}

void Chain::begin_warmup(const WarmupRequest& request) {
  recent_divergence_rate_ = 0;
  health_.assign(moves_.size(), {});
  for (const auto& move : moves_) {
    move->begin_warmup(state_, request);
  }
}

bool Chain::is_warming_up() const {
  return std::ranges::any_of(moves_, [](const auto& move) { return move->is_warming_up(); });
}

TransitionStats Chain::advance() {
  const bool is_kept = !is_warming_up();
  TransitionStats of_chain;
  for (std::size_t i = 0; i < moves_.size(); ++i) {
    const TransitionStats stats = moves_[i]->advance(state_);
    if (is_kept && i > 0) {
      health_[i].add(stats.acceptance_rate, stats.was_irreversible);
    }
    of_chain = i == 0 ? stats : combined(of_chain, stats);
  }
  if (is_kept) {
    health_.front().add(of_chain.acceptance_rate, of_chain.was_irreversible);
    state_.point.require_density(density_);
    of_chain.log_density = state_.point.log_density;
    warm_up_again_if_sick(of_chain);
  }
  return of_chain;
}

/// A chain that spent its warm-up in a minor mode has a step that does not fit the main one, and
/// more draws would not help it. Divergences show that soon. Refused and divided steps are a sign
/// only in the long run: a chain in the neck of a funnel takes them too, and dropping its draws
/// would bias it.
void Chain::warm_up_again_if_sick(const TransitionStats& stats) {
  constexpr double remembered_draws = 100;
  constexpr double stuck_rate = 0.3;
  constexpr std::size_t draws_between_checks = 250;
  recent_divergence_rate_ +=
      ((stats.diverged ? 1 : 0) - recent_divergence_rate_) / remembered_draws;
  if (settings_.warmup == 0 || settings_.target_acceptance || repeated_warmups_ == most_repeats) {
    return;
  }
  const Health& whole = health_.front();
  if (recent_divergence_rate_ >= stuck_rate) {
    warm_up_again(false);
  } else if (whole.draws % draws_between_checks == 0 && whole.is_sick({})) {
    warm_up_again(true);
  }
}

void Chain::warm_up_again(bool is_cautious) {
  // If warming up in place did not help, the place itself is a trap.
  if (++repeated_warmups_ == most_repeats) {
    state_.point = first_point(density_, start_, state_.rng);
  }
  begin_warmup({.length = settings_.warmup, .is_cautious = is_cautious});
}

void Chain::save_core(cereal::BinaryOutputArchive& archive) const {
  archive(state_.rng, state_.point);
  if (begins_with_nuts()) {
    ensure(moves_.front()->state_version() == version_of_nuts,
           "the state of NUTS is that of checkpoint format 1");
    moves_.front()->save(archive);
  }
  archive(recent_divergence_rate_, repeated_warmups_);
}

void Chain::load_core(cereal::BinaryInputArchive& archive) {
  archive(state_.rng, state_.point);
  if (begins_with_nuts()) {
    moves_.front()->load(archive, version_of_nuts);
  }
  archive(recent_divergence_rate_, repeated_warmups_);
}

void Chain::save_rest(cereal::BinaryOutputArchive& archive) const {
  archive(health_.front());
  for (std::size_t i = begins_with_nuts() ? 1 : 0; i < moves_.size(); ++i) {
    archive(moves_[i]->name(), moves_[i]->state_version(), health_[i]);
    moves_[i]->save(archive);
  }
}

void Chain::load_rest(cereal::BinaryInputArchive& archive) {
  archive(health_.front());
  for (std::size_t i = begins_with_nuts() ? 1 : 0; i < moves_.size(); ++i) {
    std::string name;
    std::uint32_t version = 0;
    archive(name, version, health_[i]);
    ensure(name == moves_[i]->name(), "a chain resumes with the moves that it was saved with");
    if (version > moves_[i]->state_version()) {
      throw UserError("the checkpoint is from a later release of Cenote, whose move '" + name +
                      "' has another state; resume it with that release");
    }
    moves_[i]->load(archive, version);
  }
}

}  // namespace cenote
