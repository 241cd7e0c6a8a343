#pragma once

#include <cstddef>
#include <optional>

#include "runtime/settings.h"

namespace cenote {

/// How well a chain's step has fitted the posterior since its warm-up. One that is far too long
/// need not diverge: its steps are refused, or divided so unevenly that they cannot be retraced.
struct Health {
  std::size_t draws = 0;
  double accepted = 0;
  std::size_t irreversible = 0;

  void add(double acceptance_rate, bool was_irreversible) {
    ++draws;
    accepted += acceptance_rate;
    irreversible += was_irreversible ? 1 : 0;
  }

  double acceptance_rate() const { return accepted / static_cast<double>(draws); }
  double irreversible_share() const {
    return static_cast<double>(irreversible) / static_cast<double>(draws);
  }

  bool is_sick(std::optional<double> target_acceptance) const {
    constexpr double least_share_of_target = 0.6;
    constexpr double most_irreversible = 0.5;
    return acceptance_rate() <
               least_share_of_target * target_acceptance.value_or(default_target_acceptance) ||
           irreversible_share() > most_irreversible;
  }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(draws, accepted, irreversible);
  }
};

}  // namespace cenote
