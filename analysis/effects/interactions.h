#pragma once

#include <algorithm>

#include "analysis/effects/influences.h"

namespace cenote {

struct Interactions {
  /// What two options do together beyond what each does alone, from their least to their greatest
  /// values.
  struct Pair {
    std::string first;
    std::string second;
    Influence change;

    /// Its interval is half its own width from 0, since it was picked among many.
    bool is_certain() const {
      return std::max(change.low, -change.high) > (change.high - change.low) / 2;
    }
  };

  std::string unit;
  std::vector<Pair> pairs;  // the strongest first; none if the model is additive
  std::vector<std::string> notes;
};

/// `influences` are the fit's, and say which options to look among if there are very many.
Interactions strongest_interactions(const Posterior& fit, const Influences& influences,
                                    const EffectOptions& options = {});

}  // namespace cenote
