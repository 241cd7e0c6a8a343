#pragma once

#include <functional>

#include "runtime/chain.h"

namespace cenote {

/// What a short chain found around a peak. Unlike the peak's height, that tells a mode with mass
/// from the neck of a funnel.
struct Survey {
  std::vector<Vector> positions;
  ChainStart end;
  double log_mass = 0;  // as if the mode were normal under the chain's metric; without its 2 pi e
};

/// The density keeps its coordinates. `on_transition` may throw.
Survey scout(Density& density, const ChainStart& start, std::size_t max_depth, std::uint64_t seed,
             std::size_t stream, const std::function<void()>& on_transition);

}  // namespace cenote
