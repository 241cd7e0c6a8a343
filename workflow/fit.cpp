#include "workflow/fit.h"

#include <algorithm>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "compiler/lower.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/misfit/misfit.h"
#include "workflow/models.h"
#include "workflow/sampling/diagnose.h"
#include "workflow/sampling/earlier_run.h"
#include "workflow/sampling/identity.h"
#include "workflow/sampling/sampling.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;

void keep_only(ir::Program& program, const std::vector<std::string>& keep) {
  if (keep.empty()) {
    return;
  }
  std::vector<std::string> known(program.saved.size());
  std::ranges::transform(program.saved, known.begin(), &ir::Quantity::name);
  for (const std::string& name : keep) {
    if (std::ranges::find(known, name) == known.end()) {
      throw UserError(fmt::format("{}: the model saves no {}; it saves {}", option::keep.name(),
                                  quote(name), quote_all(known)));
    }
  }
  std::erase_if(program.saved, [&](const ir::Quantity& quantity) {
    return std::ranges::find(keep, quantity.name) == keep.end();
  });
}

/// The model whose density is sampled.
Model sampled_model(Model model, const FitOptions& options) {
  if (options.is_prior_only) {
    model.likelihoods.clear();
  }
  return model;
}

void require_proper_priors(const ir::Program& program) {
  for (const ir::Random& prior : program.priors) {
    if (!prior.distribution->is_proper()) {
      throw UserError(prior.span, "with no data, a flat prior gives nothing to sample; give " +
                                      quote(prior.name) + " a proper one");
    }
  }
}

/// One sampling of a compiled model.
class Run {
 public:
  Run(std::shared_ptr<const CompiledModel> compiled, const Model& model, const ModelData& data,
      const Table& table, const FitOptions& options)
      : compiled_(std::move(compiled)),
        model_(model),
        data_(data),
        table_(table),
        options_(options),
        constants_(constants_of(model, options.constants)) {
    if (options.chains == 0 || options.draws == 0U || options.threads == 0U ||
        options.sampler.max_depth == 0) {
      throw UserError(
          "a fit needs at least one chain, one draw, one thread and a tree depth of one");
    }
  }

  std::uint64_t new_seed() const { return options_.seed ? *options_.seed : std::random_device()(); }

  std::unique_ptr<SpooledPosterior> empty_posterior(std::uint64_t seed,
                                                    const fs::path& folder) const {
    const ir::Program& program = compiled_->form().program;
    std::vector<LabelledShape> shapes;
    shapes.reserve(program.saved.size());
    for (const ir::Quantity& quantity : program.saved) {
      shapes.push_back(shape_of(model_, data_, model_.at(quantity.name)));
    }
    return std::make_unique<SpooledPosterior>(
        FitRecord{model_, data_, constants_, seed, options_.sampler, program.notes,
                  options_.is_prior_only},
        folder, options_.chains, std::move(shapes));
  }

  /// With a checkpoint, an interruption leaves the posterior partial; it may have no chain.
  FitResult sample(SpooledPosterior& posterior, Checkpoint* checkpoint) const {
    try {
      const ModelDensity density(compiled_, constants_);
      Sampling sampling(density, options_, posterior, checkpoint);
      try {
        return sampling.run();
      } catch (const Interrupted&) {
        if (checkpoint != nullptr) {
          sampling.salvage();
        }
        throw;
      }
    } catch (const NoiseVanishes& vanished) {
      throw UserError(
          vanished.fit.likelihood->span,
          fmt::format(
              "the noise of {} has no lower bound: the model fits some rows exactly, such "
              "as {}, so their scale falls towards 0 and there is no posterior. Give the "
              "noise a floor at the measurements' resolution, as in hypot(SCALE, RESOLUTION).",
              quote(vanished.fit.likelihood->name), table_.place(vanished.fit.row)));
    } catch (const NoStartingPoint&) {
      require_finite_density(sampled_model(model_, options_), data_, table_, constants_);
      throw UserError(
          "no starting point has both a finite density and a finite gradient. Look for flat priors "
          "on effects that the data cannot tell apart, or for values that overflow.");
    }
  }

 private:
  std::shared_ptr<const CompiledModel> compiled_;
  const Model& model_;
  const ModelData& data_;
  const Table& table_;
  const FitOptions& options_;
  ConstantValues constants_;
};

bool holds_partial_fit(const fs::path& path) {
  try {
    return FitFile(path).record().is_partial;
  } catch (const UserError&) {
    return false;
  }
}

/// Returns what became of the run. A partial fit does not cost the user a whole one.
std::string write_partial(const SpooledPosterior& posterior, PendingFile& file,
                          const fs::path& output) {
  if (posterior.chains() == 0) {
    return "no chain had ended its warm-up, so no fit was written.";
  }
  write_fit_file(file.path(), posterior, false);
  std::string outcome =
      fmt::format("wrote {} of {} to {}, marked as partial.", counted(posterior.chains(), "chain"),
                  counted(posterior.draws(), "draw"), printable(output.string()));
  if (std::error_code error;
      fs::exists(file.target(), error) && !holds_partial_fit(file.target())) {
    std::string earlier = file.target().string() + ".earlier";
    for (int number = 2; fs::exists(earlier, error); ++number) {
      earlier = fmt::format("{}.earlier-{}", file.target().string(), number);
    }
    fs::rename(file.target(), earlier, error);
    if (error) {
      throw WriteError(fmt::format("{}: {}", quote(earlier), error.message()));
    }
    outcome += fmt::format(" What was there is now {}.", printable(earlier));
  }
  file.commit();
  return outcome;
}

FitResult with_misfit(FitResult result, const Posterior& posterior) {
  std::ranges::copy(find_misfit(posterior).warnings, std::back_inserter(result.notes));
  return result;
}

FitResult fit_with_checkpoints(const Run& run, const FitOptions& options, Checkpoint& checkpoint,
                               const fs::path& output) {
  PendingFile file(output);
  const std::optional<std::uint64_t> resumed =
      options.resumes ? checkpoint.resume(options.seed) : std::nullopt;
  const std::uint64_t seed = resumed ? *resumed : run.new_seed();
  if (!resumed) {
    checkpoint.begin(seed);
  }
  const auto posterior = run.empty_posterior(seed, file.path().parent_path());
  const std::string advice = fmt::format(
      "The same command with {} goes on from its last checkpoint.", option::resume.name());
  try {
    FitResult result = run.sample(*posterior, &checkpoint);
    write_fit_file(file.path(), *posterior, options.stores_log_likelihood);
    file.commit();
    checkpoint.remove();
    if (options.resumes && !resumed) {
      result.notes.emplace_back("note: there was no checkpoint to resume, so the run began anew.");
    }
    return with_misfit(std::move(result), *posterior);
  } catch (const Interrupted&) {
    const std::string outcome = write_partial(*posterior, file, output);
    throw Interrupted(checkpoint.is_ours() ? fmt::format("{}\n{}", outcome, advice) : outcome);
  } catch (const WriteError& error) {
    if (!checkpoint.is_ours()) {
      throw;
    }
    throw error.with_advice(advice);
  }
}

FitResult fit_resumably(const std::shared_ptr<const CompiledModel>& compiled, const Model& model,
                        const ModelData& data, const Table& table, const FitOptions& options,
                        const fs::path& output) {
  Checkpoint checkpoint(checkpoint_of(output), options.chains, *options.checkpoint_interval,
                        [&] { return identify_run(*compiled, model, data, options); });
  return fit_with_checkpoints(Run(compiled, model, data, table, options), options, checkpoint,
                              output);
}

/// Goes on with a checkpoint of a release to which the command meant something else. Nothing if
/// the output has no such checkpoint.
std::optional<FitResult> resume_earlier_run(const Model& model, const ModelData& data,
                                            const Table& table, const FitOptions& options,
                                            const fs::path& output) {
  const std::optional<EarlierRun> earlier =
      find_earlier_run(Checkpoint::identity_in(checkpoint_of(output)), model, data);
  if (!earlier) {
    return std::nullopt;
  }
  FitResult result = fit_resumably(compile(earlier->model, earlier->data, options), earlier->model,
                                   earlier->data, table, options, output);
  result.notes.insert(result.notes.begin(), earlier->notes.begin(), earlier->notes.end());
  return result;
}

}  // namespace

std::shared_ptr<const CompiledModel> compile(const Model& model, const ModelData& data,
                                             const FitOptions& options) {
  ir::Program program = lower(sampled_model(model, options), to_dataset(model, data));
  if (program.likelihoods.empty()) {
    require_proper_priors(program);
  }
  keep_only(program, options.keep);
  return std::make_shared<const CompiledModel>(
      passes::run_pipeline(std::move(program), options.disabled_rewrites));
}

SampledFit sample_posterior(const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder) {
  return sample_posterior(compile(model, data, options), model, data, table, options, folder);
}

SampledFit sample_posterior(const std::shared_ptr<const CompiledModel>& compiled,
                            const Model& model, const ModelData& data, const Table& table,
                            const FitOptions& options, const std::filesystem::path& folder) {
  const Run run(compiled, model, data, table, options);
  auto posterior = run.empty_posterior(run.new_seed(), folder);
  FitResult result = run.sample(*posterior, nullptr);
  return {std::move(posterior), std::move(result)};
}

FitResult fit(const Model& model, const ModelData& data, const Table& table,
              const FitOptions& options, const std::filesystem::path& output) {
  return fit(compile(model, data, options), model, data, table, options, output);
}

FitResult fit(const std::shared_ptr<const CompiledModel>& compiled, const Model& model,
              const ModelData& data, const Table& table, const FitOptions& options,
              const std::filesystem::path& output) {
  if (options.stores_log_likelihood && (model.likelihoods.empty() || !options.keep.empty())) {
    throw UserError(
        fmt::format("{} needs a likelihood and every parameter, so it cannot go with {}",
                    option::log_likelihood.name(), option::keep.name()));
  }
  if (options.checkpoint_interval) {
    const std::optional<FitResult> resumed =
        options.resumes ? resume_earlier_run(model, data, table, options, output) : std::nullopt;
    return resumed ? *resumed : fit_resumably(compiled, model, data, table, options, output);
  }
  PendingFile file(output);
  const SampledFit sampled =
      sample_posterior(compiled, model, data, table, options, file.path().parent_path());
  write_fit_file(file.path(), *sampled.posterior, options.stores_log_likelihood);
  file.commit();
  return with_misfit(sampled.result, *sampled.posterior);
}

}  // namespace cenote
