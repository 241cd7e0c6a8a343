#pragma once

#include "runtime/chain.h"
#include "support/moments.h"
#include "workflow/sampling/explanations.h"
#include "workflow/storage/draws.h"
#include "workflow/storage/modes.h"

namespace cenote {

/// Finds where a posterior's mass is before the chains start, and afterwards whether they went
/// there. Its result depends on the seed, and not on the chains or the threads.
class ModeSearch {
 public:
  ModeSearch(const ModelDensity& density, const Noise& noise, const SearchSettings& settings);

  /// Nothing where a start near the origin serves. Modes get chains in proportion to their mass.
  std::optional<ChainStart> start_of(std::size_t chain) const;

  /// What the chains jump between.
  const std::vector<Explanation>& explanations() const { return explanations_; }

  ModeReport report(const Draws& draws) const;

  /// Where a climb found a density without bound.
  const std::optional<ExactFit>& exact_fit() const { return exact_fit_; }

  /// A mode as a short chain saw it.
  struct Scouted {
    std::vector<ChainStart> starts;  // one for each scout with mass that ended in it
    double log_mass = 0;
    std::vector<Moments> elements;  // of the saved quantities
    std::vector<Moments> logarithms;
    double share = 1;
  };

 private:
  void keep_modes_with_mass(std::vector<Scouted> scouted);

  std::vector<Scouted> modes_;  // the heaviest first
  std::vector<Explanation> explanations_;
  std::optional<ExactFit> exact_fit_;
};

}  // namespace cenote
