#include "analysis/decisions/suggest.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "math/random.h"
#include "support/options.h"
#include "support/parallel.h"
#include "table/rearrange.h"

namespace cenote {
namespace {

constexpr std::size_t enough_draws = 2000;
constexpr std::size_t most_candidates = 10'000;
constexpr std::size_t most_targets = 400;  // candidates that stand for all in the sum of variances

/// Random ones, in order.
std::vector<std::size_t> some_of(std::size_t all, std::size_t most, Rng& rng) {
  std::vector<std::size_t> rows(all);
  std::iota(rows.begin(), rows.end(), 0);
  rng.shuffle(rows);
  rows.resize(std::min(all, most));
  std::ranges::sort(rows);
  return rows;
}

/// A factor in which another is nested follows from that one.
Table in_every_setting(const FitRecord& record, Table table) {
  const std::vector<const Symbol*> factors = record.model.all(Symbol::Kind::Factor);
  for (const Symbol* factor : factors) {
    const auto is_child = [&](const Symbol* other) {
      return other->statement.is_nested() && other->statement.parents[0].text == factor->name();
    };
    if (factor->is_read() && std::ranges::none_of(factors, is_child)) {
      table =
          in_every_level(record, std::move(table), record.data.factors.at(factor->name()).column);
    }
  }
  return table;
}

/// The expected value of one candidate, taken as jointly normal with the others'.
struct Belief {
  Vector deviations;  // of its draws, scaled so that a dot product is a covariance
  double noise_variance = 0;
  double variance = 0;
  Vector with_targets;   // covariances
  Vector with_measured;  // what each measurement so far explained of it, as a standard deviation
  bool is_measured = false;

  double gain() const {
    const double total = std::max(variance, 0.0) + noise_variance;
    return total > 0 ? math::dot(with_targets, with_targets) / total : 0;
  }
};

std::vector<Belief> beliefs_about(const Posterior& fit, const Table& table, PredictOptions options,
                                  std::vector<std::string>& notes) {
  options.in_original_units = false;
  options.enough_draws = enough_draws;
  options.noise = PredictOptions::Noise::None;
  const Mediation mediation = mediation_of_candidates(fit.record());
  std::vector<Belief> beliefs;
  const std::vector<std::string> more =
      for_each_row(fit, table, options, mediation, [&](std::size_t, std::span<double> draws) {
        beliefs.push_back({{draws.begin(), draws.end()}});
      });
  notes.insert(notes.end(), more.begin(), more.end());
  options.noise = PredictOptions::Noise::Shared;
  for_each_row(fit, table, options, mediation, [&](std::size_t row, std::span<double> noise) {
    Belief& belief = beliefs[row];
    math::add_scaled(noise, -1, belief.deviations);
    const auto count = static_cast<double>(noise.size());
    belief.noise_variance = math::dot(noise, noise) / count;
    const double mean = math::mean(belief.deviations);
    for (double& value : belief.deviations) {
      value = (value - mean) / std::sqrt(count);
    }
    belief.variance = math::dot(belief.deviations, belief.deviations);
  });
  return beliefs;
}

void condition_on(std::size_t row, std::vector<Belief>& beliefs,
                  const std::vector<std::size_t>& targets, std::size_t threads) {
  beliefs[row].is_measured = true;
  const Belief measured = beliefs[row];
  const double sd = std::sqrt(std::max(measured.variance, 0.0) + measured.noise_variance);
  const auto explained = [&](const Belief& other) {
    const double covariance = math::dot(other.deviations, measured.deviations) -
                              math::dot(other.with_measured, measured.with_measured);
    return sd > 0 ? covariance / sd : 0;
  };
  Vector of_targets(targets.size());
  std::ranges::transform(targets, of_targets.begin(),
                         [&](std::size_t target) { return explained(beliefs[target]); });
  parallel_for(beliefs.size(), threads, [&](std::size_t i) {
    const double own = explained(beliefs[i]);
    beliefs[i].with_measured.push_back(own);
    beliefs[i].variance -= own * own;
    math::add_scaled(beliefs[i].with_targets, -own, of_targets);
  });
}

}  // namespace

Suggestions suggest(const Posterior& fit, const Table& candidates, std::size_t count,
                    const PredictOptions& options) {
  option::suggestions.require(count);
  option::threads.require(options.threads);
  const std::size_t threads = options.threads.value_or(available_threads());
  Rng rng(options.seed.value_or(fit.record().seed), Rng::Purpose::Candidates);
  const Table all = distinct_candidates(fit.record(), in_every_setting(fit.record(), candidates));
  Suggestions result{select_rows(all, some_of(all.rows(), most_candidates, rng))};
  if (all.rows() > most_candidates) {
    result.notes.push_back(
        fmt::format("note: a random {} of the {} distinct candidates were considered",
                    most_candidates, all.rows()));
  }
  if (all.rows() < count) {
    result.notes.push_back(fmt::format("note: only {} candidates are distinct", all.rows()));
  }
  std::vector<Belief> beliefs = beliefs_about(fit, result.candidates, options, result.notes);
  const std::vector<std::size_t> targets = some_of(beliefs.size(), most_targets, rng);
  parallel_for(beliefs.size(), threads, [&](std::size_t i) {
    for (const std::size_t target : targets) {
      beliefs[i].with_targets.push_back(
          math::dot(beliefs[i].deviations, beliefs[target].deviations));
    }
  });
  double total = 0;
  for (const std::size_t target : targets) {
    total += beliefs[target].variance;
  }

  Vector gains(beliefs.size());
  while (result.batch.size() < std::min(count, beliefs.size())) {
    std::ranges::transform(beliefs, gains.begin(), [](const Belief& belief) {
      return belief.is_measured ? -1 : belief.gain();
    });
    const std::size_t row = std::ranges::max_element(gains) - gains.begin();
    result.batch.push_back({row, gains[row] / total});
    condition_on(row, beliefs, targets, threads);
  }
  return result;
}

}  // namespace cenote
