#pragma once

#include <functional>

#include "runtime/chain.h"

namespace cenote {

/// The draws of a short chain around a peak, and the mass that they imply. A peak's height cannot
/// tell a mode with mass from the neck of a funnel, but these can.
struct Survey {
  std::vector<Vector> positions;
  ChainStart end;
  double log_mass = 0;  // as if the mode were normal under the chain's metric; without its 2 pi e
};

/// Runs a short chain from `start`, without adapting the density's centring. `on_transition` may
/// throw to stop it.
Survey scout(Density& density, const ChainStart& start, std::size_t max_depth, std::uint64_t seed,
             std::size_t stream, const std::function<void()>& on_transition);

}  // namespace cenote
