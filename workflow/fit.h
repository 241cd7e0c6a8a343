#pragma once

#include <filesystem>
#include <memory>

#include "workflow/bound_model.h"
#include "workflow/fit_result.h"
#include "workflow/storage/posterior.h"

namespace cenote {

struct SampledFit {
  std::unique_ptr<SpooledPosterior> posterior;
  FitResult result;
};

/// Samples the posterior, whose draws stay in `folder` for as long as it lives.
SampledFit sample_posterior(const BoundModel& bound, const FitOptions& options,
                            const std::filesystem::path& folder);

/// The same, written to `output` whole or not at all. An output that holds anything but a fit is
/// refused. If it is interrupted, the draws so far are written as a partial fit, and Interrupted
/// says so.
FitResult fit(const BoundModel& bound, const FitOptions& options,
              const std::filesystem::path& output);

/// Without sampling, throws a UserError if the model has no density for its data.
void require_posterior(const BoundModel& bound);

// Kept for programs written against release 0.1.0: the same, from the parts of a bound model.
// `compiled` is what `compile` gave for these options.

SampledFit sample_posterior(const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder);
SampledFit sample_posterior(const std::shared_ptr<const CompiledModel>& compiled,
                            const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder);
FitResult fit(const Model& model, const ModelData& data, const Table& table,
              const FitOptions& options, const std::filesystem::path& output);
FitResult fit(const std::shared_ptr<const CompiledModel>& compiled, const Model& model,
              const ModelData& data, const Table& table, const FitOptions& options,
              const std::filesystem::path& output);

}  // namespace cenote
