#pragma once

#include "compiler/compiled_model.h"
#include "runtime/chain.h"
#include "runtime/moves/jump_move.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Those that the compiler has planned. The density must outlive them.
Moves planned_moves(ModelDensity& density, const SamplerSettings& settings, std::size_t chain,
                    const std::vector<Explanation>& explanations = {});

/// One chain of a fit, with all that its further draws depend on.
struct Worker {
  Worker(ModelDensity prototype, const SamplerSettings& settings, std::uint64_t seed,
         std::size_t number, std::optional<ChainStart> start,
         const std::vector<Explanation>& explanations = {})
      : density(std::move(prototype)),
        chain(density, settings, seed, number, std::move(start),
              planned_moves(density, settings, number, explanations)),
        recovery_rng(seed, Rng::Purpose::Recovery, number) {}

  std::string state();
  /// From that of a worker of the same model and data.
  void restore(const std::string& state);

  ModelDensity density;
  Chain chain;
  Rng recovery_rng;
  std::size_t goal = 0;         // the draws that it was last asked for
  std::size_t transitions = 0;  // since it last began its warm-up
  std::size_t draws = 0;
  std::size_t divergences = 0;
  ChainSeconds seconds;
};

}  // namespace cenote
