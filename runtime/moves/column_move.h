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
  ColumnMove(std::unique_ptr<math::columns::Model> model, const SamplerSettings& settings);

  std::string name() const override { return "columns"; }
  void begin_warmup(ChainState& state, const WarmupRequest& request) override;
  bool is_warming_up() const override { return iterations_ < warmup_; }
  TransitionStats advance(ChainState& state) override;

  std::uint32_t state_version() const override { return 1; }
  void save(cereal::BinaryOutputArchive& archive) const override;
  void load(cereal::BinaryInputArchive& archive, std::uint32_t version) override;

 private:
  std::size_t settling_turns() const;
  Point conditioned_on(std::span<const double> whole, Rng& rng);
  void settle(ChainState& state);
  void begin_nuts(ChainState& state, Point own, const Vector& widths);
  TransitionStats run_round(ChainState& state);

  std::unique_ptr<math::columns::Model> model_;
  ColumnSweep sweep_;
  NutsMove nuts_;
  std::size_t warmup_ = 0;
  bool is_cautious_ = false;
  std::size_t iterations_ = 0;
  RoundLearner learner_;
  Vector own_;  // the coordinates of NUTS, as they last were
};

}  // namespace cenote
