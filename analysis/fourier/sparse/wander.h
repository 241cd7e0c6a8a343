#pragma once

#include "analysis/fourier/sparse/regression.h"
#include "math/random.h"

namespace cenote::fourier {

/// A random walk over regressions, by Metropolis's rule: their patterns, prior scales and noise.
/// Few measurements leave many about equally likely, and their mean predicts far better than the
/// best one.
class Wanderer {
 public:
  Wanderer(const Sample& sample, Regression start, Rng& rng);

  void step();
  const Regression& current() const { return current_; }

 private:
  // Each changes a regression, and returns the ratio of priors and proposals.
  double add_pattern(Regression& changed);
  double remove_pattern(Regression& changed);
  double change_pattern(Regression& changed);
  double change_prior_sd(Regression& changed);
  double change_noise_sd(Regression& changed);

  /// From the prior, which favours options that other patterns have. False if it has it already.
  bool add_option(Pattern& pattern);
  std::uint32_t random_option(const Pattern& pattern);
  double random_prior_sd();

  const Sample& sample_;
  Regression current_;
  double log_evidence_;
  Rng& rng_;
};

}  // namespace cenote::fourier
