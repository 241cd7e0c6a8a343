#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "math/random.h"
#include "runtime/point.h"
#include "runtime/transition.h"

namespace cereal {
class BinaryInputArchive;
class BinaryOutputArchive;
}  // namespace cereal

namespace cenote {

/// What the moves of one chain share.
struct ChainState {
  Rng rng;
  Point point;  // in the density's coordinates
};

/// A checkpoint holds a generator as its text.
template <typename Archive>
std::string save_minimal(const Archive& /*archive*/, const Rng& rng) {
  return rng.state();
}

template <typename Archive>
void load_minimal(const Archive& /*archive*/, Rng& rng, const std::string& state) {
  rng.restore(state);
}

/// How a warm-up begins.
struct WarmupRequest {
  std::size_t length;
  /// Roughly the posterior's width along each coordinate, or empty if nothing is known of it.
  Vector scale;
  /// An earlier warm-up ended with proposals that were mostly refused, so aim at smaller ones.
  bool is_cautious = false;
};

/// A Markov kernel with its own adaptation. Once that has ended, it leaves the posterior exactly
/// invariant, so any sequence of moves does too.
class Move {
 public:
  virtual ~Move() = default;

  /// As checkpoints know it.
  virtual std::string name() const = 0;

  /// Forgets all that it has learned. The chain calls this before the first `advance`.
  virtual void begin_warmup(ChainState& state, const WarmupRequest& request) = 0;
  virtual bool is_warming_up() const = 0;

  /// Makes one transition, and learns from it while warming up. It leaves in `state.point` the
  /// log density and the gradient of its position, or has the point forget them.
  virtual TransitionStats advance(ChainState& state) = 0;

  /// Raise it whenever `save` writes something else, and let `load` go on reading the old.
  virtual std::uint32_t state_version() const = 0;
  /// All that its further transitions depend on, beside the chain's state.
  virtual void save(cereal::BinaryOutputArchive& archive) const = 0;
  virtual void load(cereal::BinaryInputArchive& archive, std::uint32_t version) = 0;
};

using Moves = std::vector<std::unique_ptr<Move>>;

}  // namespace cenote
