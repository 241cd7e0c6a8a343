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

  /// Of a numeric option whose curve turns back: its largest change, in the median setting.
  struct Turn {
    double value;
    double change;
  };
  std::optional<Turn> turn;  // `curves_of_options` finds it

  /// 0 for an invariant option.
  double informative_share() const;
  /// The median of the settings' influences, or else the general one.
  double typical() const;
};

struct Influences {
  std::string unit;
  std::vector<std::string> settings;
  std::vector<OptionInfluences> options;
  std::vector<std::string> notes;

  /// The options by the root mean square of their influences, the largest first. In percent, a
  /// halving counts as much as a doubling. A turn counts in their place.
  std::vector<const OptionInfluences*> ranked() const;
  /// Of a change in this unit.
  double size_of(double change) const;
  /// The settings whose influence is both surely and noticeably unlike the typical one, the
  /// farthest first.
  std::vector<std::size_t> standing_out(const OptionInfluences& option) const;
};

struct InfluenceThresholds {
  double informative = 1;  // a divergence, in nats
  double outlier = 1.5;    // interquartile ranges
};

Influences influences(const Posterior& fit, const EffectOptions& options = {},
                      const InfluenceThresholds& thresholds = {});

/// The effect that these influences are of. It is a UserError unless they are changes of the
/// expected value, and that can be predicted.
Effect effect_behind(const Posterior& fit, const Influences& influences,
                     const EffectOptions& options);
/// Its options, the most influential first.
std::vector<const OptionChange*> ranked_changes(const Effect& effect, const Influences& influences);

}  // namespace cenote
