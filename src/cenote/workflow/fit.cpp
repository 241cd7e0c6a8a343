#include "cenote/workflow/fit.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "cenote/support/parallel.h"
#include "cenote/support/text.h"
#include "cenote/workflow/diagnose.h"
#include "cenote/workflow/fit_file/fit_file.h"
#include "cenote/workflow/models.h"
#include "cenote/workflow/spool.h"

namespace cenote {
namespace {

constexpr std::size_t first_draws = 1000;
constexpr std::size_t most_draws = 8000;

void keep_only(ir::Program& program, const std::vector<std::string>& keep) {
  if (keep.empty()) {
    return;
  }
  std::vector<std::string> known(program.saved.size());
  std::ranges::transform(program.saved, known.begin(), &ir::Quantity::name);
  for (const std::string& name : keep) {
    if (std::ranges::find(known, name) == known.end()) {
      throw UserError(
          fmt::format("--keep: the model saves no {}; it saves {}", quote(name), quote_all(known)));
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

/// The chains of one fit. Each can be taken further, on any thread.
class Sampling {
 public:
  Sampling(const ModelDensity& density, const FitOptions& options, std::uint64_t seed, Spool& spool)
      : prototype_(density),
        options_(options),
        seed_(seed),
        spool_(spool),
        workers_(options.chains) {}

  void run_until(std::size_t draws, std::size_t threads) {
    planned_ = options_.chains * (options_.sampler.warmup + draws);
    parallel_for(options_.chains, threads, [&](std::size_t number) {
      try {
        advance(number, draws);
      } catch (...) {
        has_failed_ = true;
        throw;
      }
    });
  }

  std::vector<ChainSeconds> seconds() const {
    std::vector<ChainSeconds> all(workers_.size());
    std::ranges::transform(workers_, all.begin(),
                           [](const auto& worker) { return worker->seconds; });
    return all;
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> lines;
    for (std::size_t number = 0; number < workers_.size(); ++number) {
      if (workers_[number]->chain.state().repeated_warmups > 0) {
        lines.push_back(fmt::format(
            "note: chain {} of {} kept diverging after its warm-up, so it dropped those draws and "
            "warmed up again; the posterior may have a second mode or a funnel.",
            number + 1, workers_.size()));
      }
    }
    return lines;
  }

 private:
  struct Worker {
    Worker(ModelDensity prototype, const SamplerSettings& settings, std::uint64_t seed,
           std::size_t number)
        : density(std::move(prototype)),
          chain(density, settings, seed, number),
          recovery_rng(seed, Rng::Purpose::Recovery, number) {}

    ModelDensity density;
    Chain chain;
    Rng recovery_rng;
    std::size_t draws = 0;
    std::size_t divergences = 0;
    ChainSeconds seconds;
  };

  /// The chain's progress goes back to the start too.
  void discard_draws(std::size_t number) {
    Worker& worker = *workers_[number];
    spool_.discard(number);
    done_ -= options_.sampler.warmup + std::exchange(worker.draws, 0) + 1;
    divergences_ -= std::exchange(worker.divergences, 0);
  }

  void advance(std::size_t number, std::size_t draws) {
    if (!workers_[number]) {
      workers_[number] = std::make_unique<Worker>(prototype_, options_.sampler, seed_, number);
    }
    Worker& worker = *workers_[number];
    std::vector<double> elements(total_size(spool_.shapes()));
    while (worker.draws < draws && !has_failed_) {
      const bool is_kept = !worker.chain.is_warming_up();
      const auto start = std::chrono::steady_clock::now();
      const TransitionStats stats = worker.chain.advance();
      (is_kept ? worker.seconds.sampling : worker.seconds.warmup) +=
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      ++done_;
      if (is_kept && worker.chain.is_warming_up()) {
        discard_draws(number);
      } else if (is_kept) {
        worker.density.recover(worker.chain.state().point.position, worker.recovery_rng, elements);
        spool_.append(number, stats, elements);
        ++worker.draws;
        if (stats.diverged) {
          ++divergences_;
          ++worker.divergences;
        }
      }
      if (options_.on_progress) {
        options_.on_progress({done_, planned_, divergences_});
      }
    }
    spool_.flush(number);
  }

  const ModelDensity& prototype_;
  const FitOptions& options_;
  std::uint64_t seed_;
  Spool& spool_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::size_t planned_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> divergences_ = 0;
  std::atomic<bool> has_failed_ = false;
};

FitResult sample(const ModelDensity& density, const FitOptions& options, std::uint64_t seed,
                 SpooledPosterior& posterior) {
  const std::size_t threads = options.threads.value_or(available_threads());
  Sampling sampling(density, options, seed, posterior.spool());
  for (std::size_t draws = options.draws.value_or(first_draws);; draws *= 2) {
    sampling.run_until(draws, threads);
    Summary summary = summarise(posterior, threads);
    if (options.draws || draws >= most_draws || summary.has_converged()) {
      posterior.set_seconds(sampling.seconds());
      return {std::move(summary), seed, sampling.notes()};
    }
  }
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
  if (options.chains == 0 || options.draws == 0U || options.threads == 0U ||
      options.sampler.max_depth == 0) {
    throw UserError("a fit needs at least one chain, one draw, one thread and a tree depth of one");
  }
  const ConstantValues constants = constants_of(model, options.constants);
  const std::uint64_t seed = options.seed ? *options.seed : std::random_device()();

  const ir::Program& program = compiled->form().program;

  std::vector<LabelledShape> shapes;
  shapes.reserve(program.saved.size());
  for (const ir::Quantity& quantity : program.saved) {
    shapes.push_back(shape_of(model, data, model.at(quantity.name)));
  }
  auto posterior =
      std::make_unique<SpooledPosterior>(FitRecord{model, data, constants, seed, options.sampler,
                                                   program.notes, options.is_prior_only},
                                         folder, options.chains, std::move(shapes));
  try {
    FitResult result = sample(ModelDensity(compiled, constants), options, seed, *posterior);
    return {std::move(posterior), std::move(result)};
  } catch (const NoStartingPoint&) {
    require_finite_density(sampled_model(model, options), data, table, constants);
    throw UserError(
        "no starting point has both a finite density and a finite gradient. Look for flat priors "
        "on effects that the data cannot tell apart, or for values that overflow.");
  }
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
        "--log-likelihood needs a likelihood and every parameter, so it cannot go with --keep");
  }
  PendingFile file(output);
  const SampledFit sampled =
      sample_posterior(compiled, model, data, table, options, file.path().parent_path());
  write_fit_file(file.path(), *sampled.posterior, options.stores_log_likelihood);
  file.commit();
  return sampled.result;
}

}  // namespace cenote
