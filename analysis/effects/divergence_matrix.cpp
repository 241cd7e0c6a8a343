#include "analysis/effects/divergence_matrix.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/parallel.h"
#include "support/text.h"

namespace cenote {
namespace {

constexpr double most_entries = 1U << 28U;

DivergenceMatrix empty_matrix(const std::vector<std::string>& options,
                              const std::vector<std::string>& workloads) {
  if (static_cast<double>(options.size()) * workloads.size() * workloads.size() > most_entries) {
    throw UserError(fmt::format(
        "{} options and {} workloads have more than {:.0f} divergences, which is the limit",
        options.size(), workloads.size(), most_entries));
  }
  return {options, workloads};
}

std::string describe(const DivergenceMatrix& matrix, std::size_t pair, std::size_t representative) {
  const std::size_t count = matrix.workloads.size();
  return fmt::format("the divergence of {} under {} from {}", quote(matrix.options[pair / count]),
                     quote(matrix.workloads[pair % count]),
                     quote(matrix.workloads[representative]));
}

void require_whole(DivergenceMatrix& matrix, const Table& table) {
  for (std::size_t pair = 0; pair < matrix.pairs(); ++pair) {
    matrix.at(pair, pair % matrix.workloads.size()) = 0;
    for (std::size_t other = 0; other < matrix.workloads.size(); ++other) {
      if (std::isnan(matrix.at(pair, other))) {
        throw UserError(
            fmt::format("{} lacks {}", printable(table.origin()), describe(matrix, pair, other)));
      }
    }
  }
}

}  // namespace

DivergenceMatrix divergence_matrix(const Posterior& fit, const EffectOptions& options) {
  const Effect effect = effect_to_analyse(fit, options);
  if (!has_effect(fit.record().model)) {
    throw UserError(
        "this needs an effect over a block of columns, like beta[setting, option], and the fit's "
        "model lacks one");
  }
  if (effect.settings().empty()) {
    throw UserError(
        fmt::format("{} is the same for all workloads, so any one covers the rest; fit a model "
                    "such as partial_pooling",
                    quote(effect.name())));
  }
  std::vector<std::string> names(effect.options().size());
  std::ranges::transform(effect.options(), names.begin(), &OptionChange::column);
  DivergenceMatrix matrix = empty_matrix(names, effect.settings());
  const auto fill_option = [&](std::size_t option, const InfluenceDraws& draws) {
    std::vector<Sample> samples;
    samples.reserve(draws.by_setting.size());
    for (const InfluenceDraws::Draws& in_setting : draws.by_setting) {
      samples.emplace_back(in_setting.compared, options.estimator);
    }
    for (std::size_t own = 0; own < samples.size(); ++own) {
      for (std::size_t other = 0; other < samples.size(); ++other) {
        matrix.at(option * samples.size() + own, other) =
            own == other ? 0 : samples[own].divergence_from(samples[other]);
      }
    }
  };
  matrix.notes =
      effect.for_each_option({options.seed.value_or(fit.record().seed),
                              options.threads.value_or(available_threads()), false, false},
                             fill_option);
  std::ranges::copy(effect.notes(), std::back_inserter(matrix.notes));
  return matrix;
}

DivergenceMatrix read_divergence_matrix(const Table& table) {
  const Levels options = table.levels("option");
  const Levels workloads = table.levels("workload");
  const TextColumn& representatives = table.column("represented_by");
  const Numbers divergences = table.numbers("kld");
  DivergenceMatrix matrix = empty_matrix(options.labels, workloads.labels);
  std::ranges::fill(matrix.values, std::nan(""));
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::size_t pair = options.of_row[row] * workloads.labels.size() + workloads.of_row[row];
    const std::size_t other =
        std::ranges::find(workloads.labels, representatives[row]) - workloads.labels.begin();
    if (other == workloads.labels.size()) {
      throw UserError(fmt::format("{}: {} is in no row's 'workload'",
                                  table.place(row, "represented_by"), quote(representatives[row])));
    }
    if (divergences[row] < 0 || !std::isnan(matrix.at(pair, other))) {
      throw UserError(fmt::format("{}: {} is {}", table.place(row), describe(matrix, pair, other),
                                  divergences[row] < 0 ? "negative" : "given twice"));
    }
    matrix.at(pair, other) = divergences[row];
  }
  require_whole(matrix, table);
  return matrix;
}

}  // namespace cenote
