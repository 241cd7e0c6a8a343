#pragma once

#include <set>

#include "measure/valid_space.h"

namespace cenote::tuning {

/// An endless list of distinct valid configurations, of which every start covers the space: the
/// settings take turns, and each option's values are used about equally in each.
class Design {
 public:
  Design(ValidSpace& valid, std::uint64_t seed);

  /// None once the space is used up.
  std::optional<Configuration> next();

 private:
  /// For each option, how often each part of its range was used.
  using Counts = std::vector<std::map<std::uint32_t, double>>;

  std::optional<Configuration> next_in(std::size_t setting);
  std::optional<Configuration> unused_in(std::size_t setting);
  std::uint32_t part_of(const Configuration& configuration, std::size_t option) const;

  ValidSpace& valid_;
  Rng rng_;
  std::set<Configuration> used_;
  std::vector<std::size_t> turns_;  // the settings that are not used up, the next one last
  std::vector<Counts> in_setting_;
  Counts in_all_;
};

}  // namespace cenote::tuning
