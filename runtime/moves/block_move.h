#pragma once

#include "runtime/moves/nuts_move.h"

namespace cenote {

/// One turn of a collapsed Gibbs sweep: NUTS on the coordinates of a collapsed density, and then an
/// exact draw of the block that it integrates out.
class BlockMove : public Move {
 public:
  /// The block stays at 0 for `waiting_turns`, while the chain settles.
  BlockMove(std::unique_ptr<CollapsedDensity> density, const SamplerSettings& settings,
            NutsMove::Paths paths = NutsMove::Paths::ToUTurn, std::size_t waiting_turns = 0)
      : density_(std::move(density)),
        nuts_(*density_, settings, paths),
        waiting_turns_(waiting_turns) {}

  std::string name() const override { return "block"; }
  void begin_warmup(ChainState& state, const WarmupRequest& request) override;
  bool is_warming_up() const override { return turns_ < settling_turns_ || nuts_.is_warming_up(); }
  TransitionStats advance(ChainState& state) override;

  std::uint32_t state_version() const override { return 1; }
  void save(cereal::BinaryOutputArchive& archive) const override;
  void load(cereal::BinaryInputArchive& archive, std::uint32_t version) override;

 private:
  Point conditioned_on(const Point& whole);
  void settle(ChainState& state);

  std::unique_ptr<CollapsedDensity> density_;
  NutsMove nuts_;
  std::size_t waiting_turns_;
  std::size_t turns_ = 0;
  std::size_t settling_turns_ = 0;
  WarmupRequest after_settling_{};
};

}  // namespace cenote
