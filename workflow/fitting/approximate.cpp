#include "workflow/fitting/approximate.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "compiler/starts/starts.h"
#include "runtime/diagnostics/psis.h"
#include "runtime/variational/normal.h"
#include "support/memory.h"
#include "support/parallel.h"
#include "workflow/sampling/sampling.h"

namespace cenote {
namespace {

using variational::Fitted;
using variational::Normal;

constexpr std::size_t usual_draws = 4000;
constexpr std::size_t usual_draws_in_batches = 1024;
constexpr std::size_t most_correlated_dimensions = 200;

/// With so few, a gradient of a few rows is cheap, and draws from the prior search them well.
constexpr std::size_t few_dimensions = 12;

/// The median and the spread of the prior along each coordinate.
Normal normal_around(const std::vector<Vector>& draws) {
  constexpr double quartiles_in_sds = 1.349;
  Normal normal;
  Vector values(draws.size());
  for (std::size_t i = 0; i < draws[0].size(); ++i) {
    std::ranges::transform(draws, values.begin(), [&](const Vector& draw) { return draw[i]; });
    normal.mean.push_back(quantile(values, 0.5));
    normal.scale.push_back((quantile(values, 0.75) - quantile(values, 0.25)) / quartiles_in_sds);
  }
  return normal;
}

class Approximating {
 public:
  Approximating(const ModelDensity& density, const FitOptions& options, SpooledPosterior& posterior)
      : density_(density),
        options_(options),
        posterior_(posterior),
        found_(posterior.record().approximation.value()),
        noise_(density.form(), posterior.record().constants),
        seed_(posterior.record().seed),
        threads_(options.threads.value_or(available_threads())),
        rng_(seed_) {}

  FitResult run() {
    require_memory(3.0 * static_cast<double>(density_.own_bytes()), "approximating this model");
    const auto start = std::chrono::steady_clock::now();
    const auto seconds = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    const Fitted fitted = density_.dimension() == 0 ? Fitted{{}, true}
                          : has_dear_gradient()     ? fit_quickly()
                                                    : fit_thoroughly();
    found_.dimensions = density_.dimension();
    found_.is_correlated = !fitted.normal.mixing.empty();
    found_.has_settled = fitted.has_settled;
    const double fitting = seconds();
    draw_from(fitted.normal);
    posterior_.record().seconds = {{fitting, seconds() - fitting}};
    return {summarise(posterior_, threads_), seed_};
  }

 private:
  /// As that of a process is, unless it has few rows and few scales.
  bool has_dear_gradient() const {
    constexpr std::size_t few_rows = 200;
    return found_.draws_a_batch > 1 &&
           (posterior_.record().data.rows > few_rows || density_.dimension() > few_dimensions);
  }

  /// Reports the progress of a stage that runs between these percentages.
  variational::OnStep stage(double from, double to) const {
    return [this, from, to](double share) {
      if (options_.on_progress) {
        options_.on_progress({static_cast<std::size_t>(std::lerp(from, to, share)), 100, 0});
      }
    };
  }

  /// From the median, a short length's signal may pass for noise, so the best draw is taken where
  /// that is worth its cost.
  Normal normal_from_prior() {
    std::vector<Vector> draws(101);
    for (Vector& draw : draws) {
      draw = search_start(density_, noise_, StartKind::Prior, rng_).position;
    }
    Normal normal = normal_around(draws);
    double highest = -HUGE_VAL;
    for (std::size_t i = 0; density_.dimension() <= few_dimensions && i < draws.size(); ++i) {
      stage(0, 0)(0);
      if (const double height = density_.log_density(draws[i]); height > highest) {
        highest = height;
        normal.mean = draws[i];
      }
    }
    return normal;
  }

  Fitted fit_quickly() {
    // Starting a thread costs more than the gradient of a few rows.
    constexpr std::size_t rows_worth_a_thread = 100;
    ModelDensity second = density_;
    return variational::fit_by_stochastic_steps(
        {&density_, &second}, normal_from_prior(), rng_,
        posterior_.record().data.rows < rows_worth_a_thread ? 1 : threads_, stage(0, 80));
  }

  Fitted fit_thoroughly() {
    Fitted fitted = variational::fit_at_fixed_draws(density_, normal_at_peak(), rng_, stage(5, 25));
    if (learn_coordinates(fitted.normal)) {
      fitted = variational::fit_at_fixed_draws(density_, fitted.normal, rng_, stage(25, 45));
    }
    Vector gradient(density_.dimension());
    density_.log_density_gradient(fitted.normal.mean, gradient);
    if (const std::optional<ExactFit> exact = noise_.exact_fit(density_, fitted.normal.mean)) {
      throw NoiseVanishes(*exact);
    }
    return density_.dimension() > most_correlated_dimensions
               ? fitted
               : variational::fit_correlations(density_, fitted, rng_, stage(45, 80));
  }

  Normal normal_at_peak() {
    constexpr std::size_t gradients = 1000;
    const FoundPeaks found = find_peaks(
        density_, noise_,
        {seed_, gradients, options_.sampler.max_depth, threads_, [&] { stage(0, 5)(0); }});
    found_.modes =
        std::max<std::size_t>(1, std::ranges::count(found.peaks, true, &Peak::is_summit));
    if (found.peaks.empty()) {
      return {first_point(density_, std::nullopt, rng_).position,
              Vector(density_.dimension(), 0.1)};
    }
    const Peak& best = *std::ranges::max_element(found.peaks, {}, &Peak::rough_log_mass);
    return {best.point.position, best.scale};
  }

  /// As a warm-up does. Returns whether they changed, and then moves the normal along.
  bool learn_coordinates(Normal& normal) {
    constexpr int draws = 200;
    Vector variates(density_.dimension());
    Vector position(density_.dimension());
    for (int i = 0; i < draws; ++i) {
      std::ranges::generate(variates, [&] { return rng_.normal(); });
      normal.place(variates, position);
      density_.observe(position);
    }
    return density_.reparameterise(normal.mean);
  }

  struct Batch {
    double log_density = 0;
    double log_ratio = 0;  // to the normal's, but for a constant
    Vector values;         // draw by draw
  };

  /// Batches come in opposite pairs. A draw that the density rules out is replaced.
  Batch draw_batch(ModelDensity& density, const Normal& normal, std::size_t number) const {
    constexpr int most_tries = 100;
    const bool is_paired = found_.draws_a_batch > 1;
    Rng of_position(seed_, Rng::Purpose::Sampling, 1 + (is_paired ? number / 2 : number));
    const double sign = is_paired && number % 2 == 1 ? -1 : 1;
    Vector variates(density.dimension());
    Vector position(density.dimension());
    density.choose_part(number);
    for (int i = 0; i < most_tries; ++i) {
      std::ranges::generate(variates, [&] { return sign * of_position.normal(); });
      normal.place(variates, position);
      Batch batch{density.log_density(position)};
      if (std::isfinite(batch.log_density)) {
        batch.log_ratio = batch.log_density + math::dot(variates, variates) / 2;
        Rng of_effects(seed_, Rng::Purpose::Recovery, number);
        density.recover_batch(position, of_effects, [&](std::span<const double> values) {
          batch.values.insert(batch.values.end(), values.begin(), values.end());
        });
        return batch;
      }
    }
    throw NoStartingPoint();
  }

  void draw_from(const Normal& normal) {
    const std::size_t each = found_.draws_a_batch;
    const std::size_t count =
        (options_.draws.value_or(each > 1 ? usual_draws_in_batches : usual_draws) + each - 1) /
        each;
    // Each thread that draws at inducing points holds a large factor.
    const std::size_t most_threads = found_.inducing.empty() ? 16 : 2;
    std::vector<ModelDensity> workers(each > 1 ? std::min(threads_, most_threads) : 1, density_);
    Vector log_ratios;
    for (std::size_t first = 0; first < count; first += workers.size()) {
      stage(80, 100)(1.0 * first / count);
      std::vector<Batch> batches(std::min(workers.size(), count - first));
      parallel_for(batches.size(), workers.size(),
                   [&](std::size_t i) { batches[i] = draw_batch(workers[i], normal, first + i); });
      for (const Batch& batch : batches) {
        log_ratios.push_back(batch.log_ratio);
        const std::size_t size = batch.values.size() / each;
        for (std::size_t draw = 0; draw < each; ++draw) {
          posterior_.spool().append(0, {.log_density = batch.log_density},
                                    std::span(batch.values).subspan(draw * size, size));
        }
      }
    }
    posterior_.spool().flush(0);
    judge(std::move(log_ratios));
  }

  void judge(Vector log_ratios) {
    constexpr std::size_t fewest_ratios = 500;
    constexpr double worst_k = 99;
    if (log_ratios.size() < fewest_ratios || density_.parts() > 1) {
      return;
    }
    const double k = smooth_log_weights(log_ratios, 1);
    double squares = 0;
    for (const double log_weight : log_ratios) {
      squares += std::exp(2 * log_weight);
    }
    found_.weights = {1 / (squares * static_cast<double>(log_ratios.size())),
                      std::isnan(k) ? 0 : std::min(k, worst_k)};
  }

  ModelDensity density_;
  const FitOptions& options_;
  SpooledPosterior& posterior_;
  Approximation& found_;
  Noise noise_;
  std::uint64_t seed_;
  std::size_t threads_;
  Rng rng_;
};

}  // namespace

FitResult approximate(const ModelDensity& density, const FitOptions& options,
                      SpooledPosterior& posterior) {
  return Approximating(density, options, posterior).run();
}

}  // namespace cenote
