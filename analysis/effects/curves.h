#pragma once

#include "analysis/effects/influences.h"

namespace cenote {

struct Curves {
  /// The change in the prediction as a numeric option goes from its least value to others.
  struct Curve {
    std::string option;
    Vector values;
    std::vector<std::vector<Influence>> by_setting;  // for each value

    /// A few that span the range of the curves' ends, from the highest to the lowest.
    std::vector<std::size_t> telling_settings() const;
  };

  std::string unit;
  std::vector<std::string> settings;  // none if there is one curve for all rows
  std::vector<Curve> curves;          // of the most influential option first
  std::vector<std::string> notes;
};

/// Of those options that have more than two values, up to `most`. `influences` are the fit's, and
/// get the turns that it finds.
Curves curves_of_options(const Posterior& fit, Influences& influences,
                         const EffectOptions& options = {}, std::size_t most = 50);

/// The same, but nothing if the fit cannot give them, nor then interactions: as in log odds.
std::optional<Curves> curves_if_possible(const Posterior& fit, Influences& influences,
                                         const EffectOptions& options, std::size_t most);

}  // namespace cenote
