#pragma once

#include "runtime/adapt/proposal.h"
#include "runtime/moves/nuts_move.h"

namespace cenote {

/// For a posterior of few dimensions. It is NUTS until warm-up finds that independent proposals fit
/// the draws, and from then on mostly those. NUTS still runs now and then, since it reaches
/// tails that the proposals would miss, and shows divergences.
class ProposalMove : public Move {
 public:
  ProposalMove(Density& density, const SamplerSettings& settings)
      : density_(density),
        nuts_(density, settings),
        phase_(settings.target_acceptance ? Phase::NutsAlone : Phase::Collecting) {}

  std::string name() const override { return "proposal"; }
  void begin_warmup(ChainState& state, const WarmupRequest& request) override;
  bool is_warming_up() const override { return iterations_ < warmup_; }
  TransitionStats advance(ChainState& state) override;

  std::uint32_t state_version() const override { return 1; }
  void save(cereal::BinaryOutputArchive& archive) const override;
  void load(cereal::BinaryInputArchive& archive, std::uint32_t version) override;

 private:
  enum class Phase : std::uint8_t {
    Collecting,  // NUTS warms up, and a proposal is tried now and then
    Retuning,    // one has passed, and NUTS has a short warm-up in place of the rest of its own
    Proposing,
    NutsAlone,
  };

  std::size_t share(double fraction) const { return static_cast<std::size_t>(fraction * warmup_); }
  void collect(ChainState& state);
  void retune(ChainState& state);
  /// Returns whether it is good enough. The draws are used up if it is not.
  bool fit_proposal(Rng& rng);
  TransitionStats propose(ChainState& state);

  Density& density_;
  NutsMove nuts_;
  Phase phase_;
  std::size_t warmup_ = 0;
  std::size_t iterations_ = 0;
  std::vector<Point> draws_;  // of NUTS, to fit the proposal to
  Proposal proposal_;
};

}  // namespace cenote
