#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>

#include "compiler/compiled_model.h"
#include "workflow/storage/posterior.h"
#include "workflow/summary.h"

namespace cenote {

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
  ConstantValues constants;
  std::set<std::string> disabled_rewrites;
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
};

struct FitResult {
  Summary summary;
  std::uint64_t seed;
  std::vector<std::string> notes;  // of what sampling had to do by itself
};

/// The model bound to its data and compiled, as `fit` would sample it.
std::shared_ptr<const CompiledModel> compile(const Model& model, const ModelData& data,
                                             const FitOptions& options = {});

struct SampledFit {
  std::unique_ptr<SpooledPosterior> posterior;
  FitResult result;
};

/// Samples the posterior, whose draws stay in `folder` for as long as it lives. `table`, from which
/// `data` was bound, serves to name the line of a row at fault.
SampledFit sample_posterior(const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder);

/// The same for a model that is compiled already. Other constants need no other compiling.
SampledFit sample_posterior(const std::shared_ptr<const CompiledModel>& compiled,
                            const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder);

/// The same, written to `output` whole or not at all. If it is interrupted, the draws so far are
/// written as a partial fit, and Interrupted says so.
FitResult fit(const Model& model, const ModelData& data, const Table& table,
              const FitOptions& options, const std::filesystem::path& output);
FitResult fit(const std::shared_ptr<const CompiledModel>& compiled, const Model& model,
              const ModelData& data, const Table& table, const FitOptions& options,
              const std::filesystem::path& output);

}  // namespace cenote
