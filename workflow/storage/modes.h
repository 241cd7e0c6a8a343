#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cenote {

/// One of several modes of a posterior that lie apart and have real mass.
struct Mode {
  std::string place;  // "mu = 999.9"
  double estimated_share = 0;
  double drawn_share = 0;
  std::size_t entries = 0;  // how often a chain came into it from another

  /// With fewer, the chains' share of it is mostly chance.
  static constexpr std::size_t least_entries = 20;
};

/// What the search for modes found that a user must know, and that the draws alone do not show.
struct ModeReport {
  std::vector<Mode> modes;  // the heaviest first; none if there is only one

  /// Whether so many times the draws would probably weigh every mode.
  bool is_weighed_with(std::size_t times_the_draws) const;
  std::vector<std::string> warnings() const;
};

}  // namespace cenote
