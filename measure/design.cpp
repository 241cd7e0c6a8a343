#include "measure/design.h"

#include <algorithm>
#include <numeric>

namespace cenote::tuning {

Design::Design(ValidSpace& valid, std::uint64_t seed)
    : valid_(valid),
      rng_(seed, Rng::Purpose::Configurations),
      turns_(valid.settings().size()),
      in_setting_(turns_.size(), Counts(valid.space().variables.size())),
      in_all_(valid.space().variables.size()) {
  std::iota(turns_.begin(), turns_.end(), 0);
  rng_.shuffle(turns_);
}

std::optional<Configuration> Design::next() {
  for (; !turns_.empty(); turns_.pop_back()) {
    if (std::optional<Configuration> chosen = next_in(turns_.back())) {
      std::ranges::rotate(turns_, turns_.end() - 1);
      return chosen;
    }
  }
  return std::nullopt;
}

/// Of a few random ones, that whose values were used least.
std::optional<Configuration> Design::next_in(std::size_t setting) {
  constexpr int contenders = 12;
  const Space& space = valid_.space();
  std::optional<Configuration> chosen;
  double least_use = HUGE_VAL;
  for (int i = 0; i < contenders; ++i) {
    const std::optional<Configuration> contender = unused_in(setting);
    if (!contender) {
      break;
    }
    double use = 0;
    for (std::size_t option = space.settings; option < contender->size(); ++option) {
      const std::uint32_t part = part_of(*contender, option);
      use += in_setting_[setting][option][part] + in_all_[option][part];
    }
    if (use < least_use) {
      least_use = use;
      chosen = contender;
    }
  }
  if (chosen) {
    used_.insert(*chosen);
    for (std::size_t option = space.settings; option < chosen->size(); ++option) {
      ++in_setting_[setting][option][part_of(*chosen, option)];
      ++in_all_[option][part_of(*chosen, option)];
    }
  }
  return chosen;
}

std::optional<Configuration> Design::unused_in(std::size_t setting) {
  const std::vector<Configuration>* all = valid_.all(setting);
  const int most_tries = all == nullptr ? 1000 : 10;
  for (int tries = 0; tries < most_tries; ++tries) {
    if (Configuration drawn = valid_.draw(setting, rng_); !used_.contains(drawn)) {
      return drawn;
    }
  }
  for (std::size_t i = 0, first = rng_.below(SIZE_MAX / 2); all != nullptr && i < all->size();
       ++i) {
    if (const Configuration& one = (*all)[(first + i) % all->size()]; !used_.contains(one)) {
      return one;
    }
  }
  return std::nullopt;
}

std::uint32_t Design::part_of(const Configuration& configuration, std::size_t option) const {
  constexpr std::size_t most_parts = 20;
  const Variable& variable = valid_.space().variables[option];
  if (variable.type() == Operand::Type::Label || variable.choices().size() <= most_parts) {
    return configuration[option];
  }
  return static_cast<std::uint32_t>(most_parts * variable.place_of(configuration[option]));
}

}  // namespace cenote::tuning
