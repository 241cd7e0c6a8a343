#pragma once

#include <cstdint>
#include <optional>

#include "runtime/first_point.h"
#include "runtime/health.h"
#include "runtime/moves/nuts_move.h"

namespace cenote {

/// One Markov chain: in each iteration, its moves in their order. Its draws
/// depend on the density, the moves, the seed and its own number only.
class Chain {
 public:
  /// It begins at a random point near `start`, or else near the origin. Without moves it runs NUTS.
  Chain(Density& density, const SamplerSettings& settings, std::uint64_t seed, std::size_t number,
        std::optional<ChainStart> start = std::nullopt, Moves moves = {});

  bool is_warming_up() const;
  const ChainState& state() const { return state_; }
  std::size_t repeated_warmups() const { return repeated_warmups_; }
  /// Since the warm-up: of whole iterations, and then of each move after the first.
  const std::vector<Health>& health() const { return health_; }

  /// Returns the moves' statistics together, and after warm-up the log
  /// density at the end. If the chain is warming up again afterwards, its draws so far are to be
  /// discarded.
  TransitionStats advance();

  /// A checkpoint has the chain in two places. The core is what format 1 began with: the state and
  /// the adaptation of NUTS, if that is the first move. The rest is the health, and each other
  /// move's name and state.
  void save_core(cereal::BinaryOutputArchive& archive) const;
  void load_core(cereal::BinaryInputArchive& archive);
  void save_rest(cereal::BinaryOutputArchive& archive) const;
  void load_rest(cereal::BinaryInputArchive& archive);

 private:
  bool begins_with_nuts() const { return moves_.front()->name() == "nuts"; }
  void begin_warmup(const WarmupRequest& request);
  void warm_up_again_if_sick(const TransitionStats& stats);
  void warm_up_again(bool is_cautious);

  Density& density_;
  SamplerSettings settings_;
  std::optional<ChainStart> start_;
  ChainState state_;
  Moves moves_;
  std::vector<Health> health_;
  double recent_divergence_rate_ = 0;
  std::size_t repeated_warmups_ = 0;
};

}  // namespace cenote
