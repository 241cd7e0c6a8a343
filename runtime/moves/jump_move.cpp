#include "runtime/moves/jump_move.h"

#include <algorithm>
#include <cmath>

#include <cereal/archives/binary.hpp>
#include <cereal/types/vector.hpp>

namespace cenote {

/// Distances count as under a heavy tail, since the logarithm of a scale has one.
std::size_t JumpMove::nearest_to(const Vector& position) const {
  const auto remoteness = [&](const Explanation& explanation) {
    double sum = 0;
    for (std::size_t i = 0; i < position.size(); ++i) {
      sum += std::abs(position[i] - explanation.position[i]) / explanation.scale[i];
    }
    return sum;
  };
  return std::ranges::min_element(explanations_, {}, remoteness) - explanations_.begin();
}

/// A light explanation would refuse most jumps to it, so few are tried.
double JumpMove::chance_of_trying(std::size_t from, std::size_t to) const {
  constexpr double doubt_of_masses = 8;
  return std::min(
      1.0, doubt_of_masses * std::exp(explanations_[to].log_mass - explanations_[from].log_mass));
}

void JumpMove::try_to_jump(std::size_t from, std::size_t to, ChainState& state) {
  const Explanation& start = explanations_[from];
  const Explanation& goal = explanations_[to];
  Point proposed(start.position.size());
  double log_ratio = std::log(chance_of_trying(to, from) / chance_of_trying(from, to));
  for (std::size_t i = 0; i < proposed.position.size(); ++i) {
    const double stretch = goal.scale[i] / start.scale[i];
    proposed.position[i] =
        goal.position[i] + stretch * (state.point.position[i] - start.position[i]);
    log_ratio += std::log(stretch);
  }
  // From anywhere else, no jump would lead back.
  if (nearest_to(proposed.position) != to || !proposed.evaluate(density_)) {
    return;
  }
  state.point.require_density(density_);
  log_ratio += proposed.log_density - state.point.log_density;
  if (state.rng.uniform() < acceptance_probability(-log_ratio)) {
    state.point = std::move(proposed);
  }
}

TransitionStats JumpMove::advance(ChainState& state) {
  for (std::size_t attempt = 1; attempt < explanations_.size(); ++attempt) {
    const std::size_t from = nearest_to(state.point.position);
    const std::size_t to =
        (from + 1 + state.rng.below(explanations_.size() - 1)) % explanations_.size();
    if (state.rng.uniform() < chance_of_trying(from, to)) {
      try_to_jump(from, to, state);
    }
  }
  return {};
}

void JumpMove::save(cereal::BinaryOutputArchive& archive) const { archive(explanations_); }

void JumpMove::load(cereal::BinaryInputArchive& archive, std::uint32_t /*version*/) {
  archive(explanations_);
}

}  // namespace cenote
