#include "analysis/tuning/surrogate.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "analysis/evaluation/learner.h"
#include "table/runs.h"

namespace cenote::tuning {
namespace {

constexpr const char* setting_factor = "setting";

/// Rows beyond the observations repeat them. No fit learns from those.
Column response_column(const Observations& observed, const Scale& scale, std::size_t rows) {
  Column column{.name = observed.outcome, .is_metadata = true};
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = observed.values[row % observed.values.size()];
    column.cells.push_back(fmt::to_string(std::exp(scale.forward(value))));
  }
  return column;
}

}  // namespace

Scale::Scale(const std::vector<double>& values)
    : is_log_(std::ranges::all_of(values, [](double value) { return value > 0; })) {
  Moments moments;
  for (const double value : values) {
    moments.add(value);
  }
  mean_ = moments.mean();
  // Half a unit is a usual spread of logarithms, which the priors expect.
  sd_ = moments.variance() > 0 ? 2 * std::sqrt(moments.variance()) : 1;
}

Surrogate::Surrogate(const Space& space, const Model& model, const Observations& observed,
                     const std::vector<Configuration>& reach, const FitOptions& options)
    : space_(space),
      scale_(observed.values),
      has_setting_factor_(model.find(setting_factor) != nullptr && model.is_factor(setting_factor)),
      threads_(options.threads) {
  for (std::size_t i = 0; i < observed.values.size(); ++i) {
    seen_[observed.configurations[i]].add(scale_.forward(observed.values[i]));
    least_ = std::min(least_, scale_.forward(observed.values[i]));
  }
  if (std::ranges::min(observed.values) == std::ranges::max(observed.values)) {
    return;
  }
  std::vector<Configuration> all = observed.configurations;
  all.insert(all.end(), reach.begin(), reach.end());
  Table table = table_of(all);
  table.add(response_column(observed, scale_, all.size()));

  Learner learner = Learner::of(observed.outcome, model);
  learner.binding.columns[model.likelihoods[0].name.text] = observed.outcome;
  if (has_setting_factor_) {
    learner.binding.columns[setting_factor] = runs::setting_column;
  }
  std::vector<std::size_t> rows(observed.values.size());
  std::iota(rows.begin(), rows.end(), 0);
  fit_ = BoundLearner(std::move(learner), table)
             .fit(rows, options, std::filesystem::temp_directory_path())
             .posterior;
}

/// A standard model has one factor, whose labels are then the combinations of the settings.
Table Surrogate::table_of(const std::vector<Configuration>& configurations) const {
  Table table = space_.table_of(configurations);
  if (!has_setting_factor_) {
    return table;
  }
  for (std::size_t i = 0; i < space_.settings; ++i) {
    Column own = table.at(space_.variables[i].name());
    own.is_metadata = true;
    table.put(std::move(own));
  }
  Column combined{.name = runs::setting_column, .is_text = true, .is_metadata = true};
  for (const Configuration& configuration : configurations) {
    combined.cells.push_back("(" + space_.describe(configuration, space_.settings) + ")");
  }
  table.add(std::move(combined));
  return table;
}

// What a model calls noise is partly a configuration's own, and would show again in each run. If
// half of it is, then n runs say n times as much about that configuration as the model does.
OutcomeDraws Surrogate::predict(const std::vector<Configuration>& configurations) const {
  OutcomeDraws result{draws, std::vector(configurations.size() * draws, least_)};
  if (!fit_ || configurations.empty()) {
    return result;
  }
  constexpr double far_below = 10;
  const double floor = std::exp(least_ - far_below);  // a model may predict 0 or less
  const auto take = [&](std::size_t row, std::span<double> predicted) {
    const std::span<double> own = std::span(result.values).subspan(row * draws, draws);
    for (std::size_t draw = 0; draw < draws; ++draw) {
      own[draw] = std::log(std::max(predicted[draw * predicted.size() / draws], floor));
    }
    if (const auto runs = seen_.find(configurations[row]); runs != seen_.end()) {
      const auto count = runs->second.count();
      const double residual = runs->second.mean() - std::reduce(own.begin(), own.end()) / draws;
      for (double& value : own) {
        value += residual * count / (count + 1);
      }
    }
  };
  for_each_row(*fit_, table_of(configurations),
               {.threads = threads_, .noise = PredictOptions::Noise::None, .enough_draws = draws},
               {}, take);
  return result;
}

}  // namespace cenote::tuning
