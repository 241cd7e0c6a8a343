#pragma once

#include "runtime/moves/move.h"

namespace cenote {

/// One way to explain the data: a peak of the density, with roughly its widths and its mass.
struct Explanation {
  Vector position;
  Vector scale;
  double log_mass;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(position, scale, log_mass);
  }
};

/// Jumps from the explanation that the chain is nearest to another, and to the same place there in
/// units of the widths. With fewer than two it does nothing. It learns nothing, so the density's
/// coordinates must not change.
class JumpMove : public Move {
 public:
  JumpMove(Density& density, std::vector<Explanation> explanations)
      : density_(density), explanations_(std::move(explanations)) {}

  std::string name() const override { return "jump"; }
  void begin_warmup(ChainState& /*state*/, const WarmupRequest& /*request*/) override {}
  bool is_warming_up() const override { return false; }
  TransitionStats advance(ChainState& state) override;

  std::uint32_t state_version() const override { return 1; }
  void save(cereal::BinaryOutputArchive& archive) const override;
  void load(cereal::BinaryInputArchive& archive, std::uint32_t version) override;

 private:
  void try_to_jump(std::size_t from, std::size_t to, ChainState& state);
  std::size_t nearest_to(const Vector& position) const;
  double chance_of_trying(std::size_t from, std::size_t to) const;

  Density& density_;
  std::vector<Explanation> explanations_;
};

}  // namespace cenote
