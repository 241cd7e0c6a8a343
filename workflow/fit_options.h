#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/constants.h"
#include "compiler/inference.h"
#include "runtime/settings.h"

namespace cenote {

struct Model;

struct Progress {
  std::size_t done;  // transitions of all chains, warm-up included
  std::size_t planned;
  std::size_t divergences;  // after warm-up
};

struct FitOptions {
  std::size_t chains = 4;
  /// In each chain. Without it: 1,000, and more until the chains have converged, up to 8,000.
  std::optional<std::size_t> draws;
  SamplerSettings sampler;
  std::optional<std::size_t> threads;
  std::optional<std::uint64_t> seed;
  ConstantValues constants;                 // they take the place of the bound model's
  std::set<std::string> disabled_rewrites;  // by name, or "all"
  /// The parameters and definitions to save; all if it is empty.
  std::vector<std::string> keep;
  bool is_prior_only = false;
  bool stores_log_likelihood = false;
  /// For a fit that is written: the seconds after which a chain saves its state beside the output.
  /// Without any there is no checkpoint, and an interruption leaves nothing.
  std::optional<double> checkpoint_interval = 5;
  /// Goes on from the output's checkpoint, if it has one.
  bool resumes = false;
  /// Called after each transition, on the chain's thread. It may throw Interrupted.
  std::function<void(const Progress&)> on_progress;
  /// Without it, the model's own. An approximation has one chain, no checkpoint and no `sampler`.
  std::optional<Inference> method;
  /// For a fit that is written: adds the groups by which ArviZ checks a model.
  bool stores_checks = false;

  /// Which is used. A prior is approximated only on request.
  Inference method_for(const Model& model) const;

  /// Throws a UserError for a value beyond its limits, an unknown rewrite, or options that clash.
  void validate() const;
};

/// Those that can be turned off.
std::vector<std::string> all_rewrite_names();

/// With "all" spelt out. A name that is no rewrite's is a UserError.
std::set<std::string> rewrites_named(const std::set<std::string>& names);

}  // namespace cenote
