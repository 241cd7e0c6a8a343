#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/diagnostics/diagnostics.h"
#include "runtime/health.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Each element of a posterior, and how far its sampling can be trusted.
struct Summary {
  std::vector<LabelledShape> shapes;
  std::vector<DrawSummary> elements;
  std::size_t chains = 0;
  std::size_t draws = 0;  // in each chain
  std::size_t divergences = 0;
  std::size_t saturated_trees = 0;
  std::size_t max_depth = 0;
  double least_energy_fraction = 0;
  double mean_acceptance_rate = 0;
  std::size_t frozen_chains = 0;
  /// The parameters that `--keep` left out; and if there are any, `lp`, which stands in for them.
  std::vector<std::string> unsaved;
  std::optional<DrawSummary> log_density;
  /// The chains whose step does not fit the posterior, by their number from 0.
  std::map<std::size_t, Health> sick_chains;
  ModeReport modes;
  /// Of each parameter whose values are labels. Its `elements` are of their codes.
  struct LabelProbabilities {
    std::vector<std::string> labels;
    Vector probabilities;  // element by element
  };
  std::map<std::string, LabelProbabilities> label_probabilities;
  /// Then the draws are independent, and have no diagnostics of a chain.
  std::optional<Approximation> approximation;

  /// One for each element; or if its values are labels, for each of those.
  std::size_t lines() const;

  std::string element_name(std::size_t element) const;

  // The worst over the elements that vary; NaN if there is none.
  double largest_rhat() const;
  double least_bulk_ess() const;
  double least_tail_ess() const;

  /// R-hat <= 1.01, bulk and tail ESS >= 400, and every mode with real mass weighed. An
  /// approximation must have no warning.
  bool has_converged() const;
  /// Whether that is within reach of so many times the draws.
  bool may_converge_with(std::size_t times_the_draws) const;

  /// What went wrong, in plain words and with advice. Empty if nothing did.
  std::vector<std::string> warnings() const;
};

/// Reads a block of elements at a time, so memory does not grow with the posterior.
Summary summarise(const Posterior& draws, std::size_t threads);

}  // namespace cenote
