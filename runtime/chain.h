#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "runtime/adapt/warmup.h"
#include "runtime/health.h"
#include "runtime/nuts/nuts.h"

namespace cenote {

struct SamplerSettings {
  std::size_t warmup = 400;
  std::optional<double> target_acceptance;
  std::size_t max_depth = 10;
};

/// How far from the origin a start is looked for. Stan's rule first; then nearer and farther, for
/// data of unusual size.
inline constexpr std::array start_radii{2.0, 0.1, 1e-4, 20.0};

/// No random point had a finite density and gradient.
class NoStartingPoint : public std::runtime_error {
 public:
  NoStartingPoint() : std::runtime_error("no starting point with a finite density") {}
};

/// A place where the posterior has mass, and roughly its width there along each coordinate.
struct ChainStart {
  Vector position;
  Vector scale;
};

/// All that a chain's further draws depend on, beside its density.
struct ChainState {
  Rng rng;
  Point point;  // in the density's coordinates
  Warmup warmup;
  double recent_divergence_rate = 0;
  std::size_t repeated_warmups = 0;
  Health health;
};

/// One Markov chain. Its draws depend on the density, the seed and its own number only.
class Chain {
 public:
  /// It begins at a random point near `start`, or else near the origin.
  Chain(Density& density, const SamplerSettings& settings, std::uint64_t seed, std::size_t number,
        std::optional<ChainStart> start = std::nullopt);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  bool is_warming_up() const { return !state_.warmup.is_done(); }
  const ChainState& state() const { return state_; }

  /// If the chain is warming up again afterwards, its draws so far are to be discarded.
  TransitionStats advance();

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(state_.rng, state_.point, state_.warmup, state_.recent_divergence_rate,
            state_.repeated_warmups);
  }
  /// It is stored apart, since a state may lack it.
  Health& health() { return state_.health; }

 private:
  void whiten();
  double find_first_step();
  void warm_up_again_if_sick(const TransitionStats& stats);
  void warm_up_again(std::optional<double> target_acceptance);

  Density& density_;
  SamplerSettings settings_;
  std::optional<ChainStart> start_;
  ChainState state_;
  WhitenedDensity whitened_density_;
  Point whitened_;
  Nuts nuts_;
};

}  // namespace cenote
