#pragma once

#include <functional>

#include "compiler/starts/noise.h"
#include "runtime/modes/climb.h"

namespace cenote {

struct SearchSettings {
  std::uint64_t seed;
  std::size_t gradients;  // no more climbs begin once these are spent
  std::size_t max_depth;
  std::size_t threads;
  std::function<void()> on_step;  // it may throw Interrupted
};

/// The random streams of the search, which no chain has.
inline constexpr std::uint64_t first_climb_stream = std::uint64_t{1} << 32U;
inline constexpr std::uint64_t first_scout_stream = std::uint64_t{2} << 32U;

struct FoundPeaks {
  /// Each peak that may have real mass, the most promising first.
  std::vector<Peak> peaks;
  /// Whether no other peak was seen, and a climb from near the origin ended on this one.
  bool origin_leads_up = true;
  std::optional<ExactFit> exact_fit;
};

/// Climbs from starts near the origin, from the prior and from what the data suggest.
FoundPeaks find_peaks(const ModelDensity& density, const Noise& noise,
                      const SearchSettings& settings);

}  // namespace cenote
