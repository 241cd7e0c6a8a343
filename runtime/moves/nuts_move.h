#pragma once

#include "runtime/adapt/warmup.h"
#include "runtime/moves/move.h"
#include "runtime/nuts/nuts.h"
#include "runtime/settings.h"

namespace cenote {

/// NUTS on all of a density's coordinates, with the step and the metric that its warm-up learns.
class NutsMove : public Move {
 public:
  enum class Paths : std::uint8_t {
    ToUTurn,
    MostlyShort,  // of a set length, if warm-up finds that one suits
    /// The same for a density that other moves change, so that slow draws say nothing against it.
    ShortBetweenSweeps,
  };

  NutsMove(Density& density, const SamplerSettings& settings, Paths paths = Paths::ToUTurn);
  NutsMove(const NutsMove&) = delete;
  NutsMove& operator=(const NutsMove&) = delete;

  std::string name() const override { return "nuts"; }
  void begin_warmup(ChainState& state, const WarmupRequest& request) override;
  bool is_warming_up() const override { return !warmup_.is_done(); }
  TransitionStats advance(ChainState& state) override;

  std::uint32_t state_version() const override { return 1; }
  void save(cereal::BinaryOutputArchive& archive) const override;
  void load(cereal::BinaryInputArchive& archive, std::uint32_t version) override;

  double step_size() const { return warmup_.stride().step_size; }
  const Metric& metric() const { return warmup_.metric(); }

 private:
  void whiten(const Point& point);
  double find_first_step(ChainState& state);
  void choose_paths();
  TransitionStats transition(Stride stride, Rng& rng);

  Density& density_;
  std::optional<double> target_acceptance_;
  Paths paths_;
  bool takes_short_paths_ = false;  // follows from the warm-up, and so is not saved
  Warmup warmup_;
  WhitenedDensity whitened_density_;  // refers to the metric in `warmup_`
  Point whitened_;
  Nuts nuts_;
};

}  // namespace cenote
