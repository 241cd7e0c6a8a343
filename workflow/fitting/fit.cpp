#include "workflow/fit.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/compiled_model.h"
#include "support/options.h"
#include "support/outputs.h"
#include "support/wording.h"
#include "workflow/fit_file/checks.h"
#include "workflow/fit_file/write_fit.h"
#include "workflow/fitting/fit_run.h"
#include "workflow/fitting/partial_fit.h"
#include "workflow/misfit/misfit.h"
#include "workflow/sampling/diagnose.h"
#include "workflow/sampling/earlier_run.h"
#include "workflow/sampling/identity.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;

/// The checkpoint may be null.
FitResult sample_and_write(const FitRun& run, SpooledPosterior& posterior, Checkpoint* checkpoint,
                           PendingFile& file) {
  FitResult result = run.sample(posterior, checkpoint);
  write_pending_fit(file, posterior, run.options().stores_log_likelihood);
  if (run.options().stores_checks) {
    std::ranges::move(add_checks(file.path(), posterior), std::back_inserter(result.notes));
    std::ranges::move(warnings_for_arviz(posterior), std::back_inserter(result.notes));
  }
  file.commit();
  return result;
}

FitResult with_misfit(FitResult result, const Posterior& posterior) {
  std::ranges::copy(find_misfit(posterior).warnings, std::back_inserter(result.notes));
  return result;
}

FitResult fit_with_checkpoints(const FitRun& run, const fs::path& output) {
  const FitOptions& options = run.options();
  Checkpoint checkpoint(checkpoint_of(output), options.chains, *options.checkpoint_interval,
                        [&] { return run.identity(); });
  PendingFile file(output);
  const std::optional<std::uint64_t> resumed =
      options.resumes ? checkpoint.resume(options.seed) : std::nullopt;
  const std::uint64_t seed = resumed ? *resumed : run.new_seed();
  if (!resumed) {
    checkpoint.begin(seed);
  }
  const auto posterior = run.empty_posterior(seed, file.path().parent_path());
  const std::string advice = fmt::format("The same {} with {} goes on from its last checkpoint.",
                                         wording().request(), option::resume.name());
  try {
    FitResult result = sample_and_write(run, *posterior, &checkpoint, file);
    checkpoint.remove();
    if (options.resumes && !resumed) {
      result.notes.emplace_back("note: there was no checkpoint to resume, so the run began anew.");
    }
    return with_misfit(std::move(result), *posterior);
  } catch (const Interrupted&) {
    const std::string outcome = write_partial_fit(*posterior, file, output);
    throw Interrupted(checkpoint.is_ours() ? fmt::format("{}\n{}", outcome, advice) : outcome);
  } catch (const WriteError& error) {
    if (!checkpoint.is_ours()) {
      throw;
    }
    throw error.with_advice(advice);
  }
}

/// The checkpoint may be of a release to which the same request meant another model, or which
/// compiled it otherwise.
FitResult resume(const BoundModel& bound, const FitOptions& options, const fs::path& output) {
  const Checkpoint::Identity stored = Checkpoint::identity_in(checkpoint_of(output));
  const std::optional<EarlierRun> earlier = find_earlier_run(stored, bound.model(), bound.data());
  const BoundModel then = earlier ? bound.rebound(earlier->model, earlier->data) : bound;
  const FitOptions planned = with_plan_of(stored, then, options);
  FitResult result = fit_with_checkpoints({then, planned}, output);
  if (earlier) {
    result.notes.insert(result.notes.begin(), earlier->notes.begin(), earlier->notes.end());
  }
  return result;
}

}  // namespace

SampledFit sample_posterior(const BoundModel& bound, const FitOptions& options,
                            const std::filesystem::path& folder) {
  const FitRun run(bound, options);
  auto posterior = run.empty_posterior(run.new_seed(), folder);
  FitResult result = run.sample(*posterior, nullptr);
  return {std::move(posterior), std::move(result)};
}

FitResult fit(const BoundModel& bound, const FitOptions& options,
              const std::filesystem::path& output) {
  require_harmless_output(option::output.name(), output, outputs::fit);
  if (options.stores_log_likelihood && bound.model().likelihoods.empty()) {
    throw UserError(option::log_likelihood.name() + " needs a likelihood, and the model has none");
  }
  const FitRun run(bound, options);
  if (options.checkpoint_interval && options.method_for(bound.model()) == Inference::Nuts) {
    return options.resumes ? resume(bound, options, output) : fit_with_checkpoints(run, output);
  }
  PendingFile file(output);
  const auto posterior = run.empty_posterior(run.new_seed(), file.path().parent_path());
  return with_misfit(sample_and_write(run, *posterior, nullptr, file), *posterior);
}

void require_posterior(const BoundModel& bound) {
  require_finite_density(bound);
  const ModelDensity prepared(bound.compiled(), bound.constants());  // refuses an improper one
}

SampledFit sample_posterior(const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder) {
  return sample_posterior({model, data, table}, options, folder);
}

SampledFit sample_posterior(const std::shared_ptr<const CompiledModel>& compiled,
                            const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder) {
  return sample_posterior(BoundModel(model, data, table).with_code(compiled, options), options,
                          folder);
}

FitResult fit(const Model& model, const ModelData& data, const Table& table,
              const FitOptions& options, const std::filesystem::path& output) {
  return fit({model, data, table}, options, output);
}

FitResult fit(const std::shared_ptr<const CompiledModel>& compiled, const Model& model,
              const ModelData& data, const Table& table, const FitOptions& options,
              const std::filesystem::path& output) {
  return fit(BoundModel(model, data, table).with_code(compiled, options), options, output);
}

}  // namespace cenote
