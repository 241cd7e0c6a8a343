#include "cenote/workflow/fit.h"

#include <cassert>
#include <cmath>

cenote::SampledFit use_fit(const cenote::Table& table, const cenote::Model& model,
                           const cenote::ModelData& data) {
  std::size_t done = 0;
  const cenote::FitOptions options{
      .chains = 2,
      .draws = 1000,
      .sampler = {.warmup = 200},
      .threads = 1,
      .seed = 1,
      .constants = {{"noise", 0.1}},
      .disabled_rewrites = {"pack"},
      .keep = {},
      .is_prior_only = false,
      .stores_log_likelihood = true,
      .checkpoint_interval = 5,
      .resumes = true,
      .on_progress = [&](const cenote::Progress& progress) { done = progress.done; }};
  const cenote::FitResult written = cenote::fit(model, data, table, options, "fit.nc");
  const double slope = written.summary.elements[2].mean;
  assert(std::abs(slope - 1.8) < 0.02 && written.seed == 1 && !written.notes.empty() && done > 0);

  const std::shared_ptr<const cenote::CompiledModel> compiled =
      cenote::compile(model, data, options);
  const auto slope_in = [](const cenote::FitResult& it) { return it.summary.elements[2].mean; };
  assert(slope_in(cenote::fit(compiled, model, data, table, options, "fit.nc")) == slope);
  assert(slope_in(cenote::sample_posterior(model, data, table, options, ".").result) == slope);
  return cenote::sample_posterior(compiled, model, data, table, options, ".");
}
