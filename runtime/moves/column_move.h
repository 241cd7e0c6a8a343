#pragma once

#include "runtime/adapt/rounds.h"
#include "runtime/columns/sweep.h"
#include "runtime/moves/nuts_move.h"

namespace cenote {

/// For a regression with a local scale for each of many columns. A *round* is one sweep over the
/// columns, and then NUTS on the other parameters, which carries the weak effects along. Warm-up
/// learns how many rounds a draw needs.
class ColumnMove : public Move {
 public:
  /// `whole` is the density that the model belongs to.
  ColumnMove(Density& whole, std::unique_ptr<math::columns::Model> model,
             const SamplerSettings& settings);

  std::string name() const override { return "columns"; }
  void begin_warmup(ChainState& state, const WarmupRequest& request) override;
  bool is_warming_up() const override { return iterations_ < warmup_; }
  TransitionStats advance(ChainState& state) override;

  std::uint32_t state_version() const override { return 1; }
  void save(cereal::BinaryOutputArchive& archive) const override;
  void load(cereal::BinaryInputArchive& archive, std::uint32_t version) override;

 private:
  TransitionStats run_round(ChainState& state);

  Density& whole_;
  std::unique_ptr<math::columns::Model> model_;
  ColumnSweep sweep_;
  NutsMove nuts_;
  std::size_t warmup_ = 0;
  std::size_t iterations_ = 0;
  RoundLearner learner_;
  Vector own_;  // the coordinates of NUTS, as they last were
};

}  // namespace cenote
