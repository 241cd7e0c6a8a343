#pragma once

#include <set>

#include "measure/valid_space.h"

namespace cenote::tuning {

/// An endless list of distinct valid configurations, of which every start covers the space: the
/// settings take turns, and each is as unlike the earlier ones as a few tries allow.
class Design {
 public:
  Design(ValidSpace& valid, std::uint64_t seed);

  /// None once the space is used up.
  std::optional<Configuration> next();

 private:
  /// For each option, the part of its range in which a configuration lies.
  using Parts = std::vector<std::uint32_t>;

  std::optional<Configuration> next_in(std::size_t setting);
  std::optional<Configuration> unused_in(std::size_t setting);
  Parts parts_of(const Configuration& configuration) const;

  ValidSpace& valid_;
  Rng rng_;
  std::set<Configuration> used_;
  std::vector<std::size_t> turns_;  // the settings that are not used up, the next one last
  std::vector<std::vector<Parts>> in_setting_;
  std::vector<Parts> in_all_;
};

}  // namespace cenote::tuning
