#include "measure/design.h"

#include <algorithm>
#include <numeric>

namespace cenote::tuning {
namespace {

/// How many single values and pairs of values the latest of the others have in common with these.
double overlap(const std::vector<std::uint32_t>& parts,
               const std::vector<std::vector<std::uint32_t>>& others) {
  constexpr std::size_t remembered = 200;
  double total = 0;
  for (const auto& other : std::span(others).last(std::min(others.size(), remembered))) {
    const int shared = std::inner_product(parts.begin(), parts.end(), other.begin(), 0, std::plus(),
                                          std::equal_to());
    total += shared * (shared + 1.0) / 2;
  }
  return total;
}

}  // namespace

Design::Design(ValidSpace& valid, std::uint64_t seed)
    : valid_(valid),
      rng_(seed, Rng::Purpose::Configurations),
      turns_(valid.settings().size()),
      in_setting_(turns_.size()) {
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
  std::optional<Configuration> chosen;
  double least_use = HUGE_VAL;
  for (int i = 0; i < contenders; ++i) {
    const std::optional<Configuration> contender = unused_in(setting);
    if (!contender) {
      break;
    }
    const Parts parts = parts_of(*contender);
    const double use = overlap(parts, in_setting_[setting]) + overlap(parts, in_all_);
    if (use < least_use) {
      least_use = use;
      chosen = contender;
    }
  }
  if (chosen) {
    used_.insert(*chosen);
    in_setting_[setting].push_back(in_all_.emplace_back(parts_of(*chosen)));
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

Design::Parts Design::parts_of(const Configuration& configuration) const {
  constexpr std::size_t most_parts = 20;
  const Space& space = valid_.space();
  Parts parts;
  for (std::size_t i = space.settings; i < configuration.size(); ++i) {
    const Variable& option = space.variables[i];
    const bool is_fine =
        option.type() == Operand::Type::Number && option.choices().size() > most_parts;
    parts.push_back(is_fine
                        ? static_cast<std::uint32_t>(most_parts * option.place_of(configuration[i]))
                        : configuration[i]);
  }
  return parts;
}

}  // namespace cenote::tuning
