#pragma once

#include "analysis/effects/divergence.h"
#include "analysis/effects/effect.h"

namespace cenote {

struct EffectOptions {
  std::string effect;
  DivergenceEstimator estimator = DivergenceEstimator::NormalScores;
  std::optional<std::uint64_t> seed;  // the fit's, if there is none
  std::optional<std::size_t> threads;
  bool warns_of_misfit = true;  // a caller that has the misfit already can spare the search
};

/// The effect that the options choose, if the fit has enough draws to estimate divergences from.
Effect effect_to_analyse(const Posterior& fit, const EffectOptions& options);

/// A mean, and the 95% highest density interval.
struct Influence {
  double mean;
  double low;
  double high;

  static Influence of(Vector draws);
};

struct OptionInfluences {
  struct Specific {
    Influence influence;
    double divergence;  // from the general one; NaN if there is none
    bool is_informative;
  };

  std::string option;
  std::string baseline;              // what a label is compared with; else empty
  std::optional<Influence> general;  // if the model pools the settings
  std::vector<Specific> by_setting;
  bool is_outlier = false;

  /// 0 for an invariant option.
  double informative_share() const;
};

struct Influences {
  std::string unit;
  std::vector<std::string> settings;
  std::vector<OptionInfluences> options;
  std::vector<std::string> notes;
};

struct InfluenceThresholds {
  double informative = 1;  // a divergence, in nats
  double outlier = 1.5;    // interquartile ranges
};

Influences influences(const Posterior& fit, const EffectOptions& options = {},
                      const InfluenceThresholds& thresholds = {});

}  // namespace cenote
