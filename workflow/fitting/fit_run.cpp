#include "workflow/fitting/fit_run.h"

#include <random>

#include <fmt/format.h>

#include "compiler/compiled_model.h"
#include "support/text.h"
#include "workflow/fitting/approximate.h"
#include "workflow/sampling/diagnose.h"
#include "workflow/sampling/identity.h"
#include "workflow/sampling/sampling.h"

namespace cenote {
namespace {

BoundModel prior_of(const BoundModel& bound) {
  Model prior = bound.model();
  prior.likelihoods.clear();
  return bound.rebound(std::move(prior), bound.data());
}

}  // namespace

FitRun::FitRun(const BoundModel& bound, const FitOptions& options)
    : bound_(bound.with_constants(options.constants)), options_(options) {
  options.validate();
  compiled_ = bound.compiled(options);
}

std::uint64_t FitRun::new_seed() const {
  return options_.seed ? *options_.seed : std::random_device()();
}

Checkpoint::Run FitRun::identity() const { return identify_run(bound_, options_); }

std::unique_ptr<SpooledPosterior> FitRun::empty_posterior(
    std::uint64_t seed, const std::filesystem::path& folder) const {
  const ir::Program& program = compiled_->form().program;
  FitRecord record{bound_.model(),   bound_.data(), bound_.constants(),    seed,
                   options_.sampler, program.notes, options_.is_prior_only};
  if (program.shortcuts) {
    record.approximation = {.draws_a_batch = program.shortcuts->draws_a_batch,
                            .inducing = program.shortcuts->inducing};
  }
  std::vector<LabelledShape> shapes;
  shapes.reserve(program.saved.size());
  for (const ir::Quantity& quantity : program.saved) {
    shapes.push_back(record.stored_shape(quantity.name));
  }
  return std::make_unique<SpooledPosterior>(
      std::move(record), folder, program.shortcuts ? 1 : options_.chains, std::move(shapes));
}

FitResult FitRun::sample(SpooledPosterior& posterior, Checkpoint* checkpoint) const {
  try {
    const ModelDensity density(compiled_, bound_.constants());
    if (posterior.record().approximation) {
      return approximate(density, options_, posterior);
    }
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
            quote(vanished.fit.likelihood->name),
            bound_.table().place(vanished.fit.likelihood->table_row(vanished.fit.row))));
  } catch (const NoStartingPoint&) {
    require_finite_density(options_.is_prior_only ? prior_of(bound_) : bound_);
    throw UserError(
        "no starting point has both a finite density and a finite gradient. Look for flat priors "
        "on effects that the data cannot tell apart, or for values that overflow.");
  }
}

}  // namespace cenote
