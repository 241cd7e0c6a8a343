#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "math/sorter.h"
#include "math/vectors.h"

/// The diagnostics of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as ArviZ has them.
namespace cenote {

/// A diagnostic is NaN where it has no meaning: for a constant, or for fewer than four draws.
struct DrawSummary {
  double mean;
  double sd;
  double q05;
  double q50;
  double q95;
  double mcse_mean;
  double ess_bulk;
  double ess_tail;
  double rhat;

  bool is_constant() const { return sd == 0; }
};

/// Summarises the draws of one quantity at a time. It reuses its buffers, so each thread needs its
/// own.
class Summariser {
 public:
  /// Draws that no Markov chain made get no diagnostics.
  Summariser(std::size_t chains, std::size_t draws, bool is_of_chains = true);

  /// `values` holds one chain after another.
  DrawSummary operator()(std::span<const double> values);

 private:
  using Ranked = math::Ranked;

  void split(std::span<const double> values);
  void fold_about_median();
  void score_ranks();
  double tail_ess(double quantile);

  std::size_t chains_;
  std::size_t draws_;
  bool is_of_chains_;
  Vector normal_scores_;  // indexed by twice the rank, as ties share a mean rank
  Vector halves_;
  Vector work_;
  std::vector<Ranked> ranked_;
  std::vector<Ranked> spare_;
  math::Sorter sort_;
};

/// ESS and R-hat, where `values` holds equally long chains one after another.
/// `effective_sample_size` subtracts each chain's mean in place.
double effective_sample_size(std::span<double> values, std::size_t chains);
double potential_scale_reduction(std::span<const double> values, std::size_t chains);

/// E-BFMI of one chain.
double energy_fraction(std::span<const double> energies);

/// The linearly interpolated quantile. It reorders `values`.
double quantile(std::span<double> values, double probability);

}  // namespace cenote
