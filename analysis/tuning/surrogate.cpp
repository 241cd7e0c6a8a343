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

bool has_setting_factor(const Model& model) {
  return model.find(setting_factor) != nullptr && model.is_factor(setting_factor);
}

/// A standard model has one factor, whose labels are then the combinations of the settings.
Table table_for(const Space& space, const Model& model, double limit,
                const std::vector<Configuration>& configurations) {
  Table table = space.table_of(configurations);
  Column limits{.name = runs::limit_column, .is_metadata = true};
  Column combined{.name = runs::setting_column, .is_text = true, .is_metadata = true};
  for (const Configuration& configuration : configurations) {
    limits.cells.push_back(fmt::to_string(std::min(limit, std::numeric_limits<double>::max())));
    combined.cells.push_back("(" + space.describe(configuration, space.settings) + ")");
  }
  table.add(std::move(limits));
  table.add(std::move(combined));
  for (std::size_t i = 0; has_setting_factor(model) && i < space.settings; ++i) {
    Column own = table.at(space.variables[i].name());
    own.is_metadata = true;
    table.put(std::move(own));
  }
  return table;
}

/// Rows beyond the observations repeat them. No fit learns from those.
Table with_response(Table table, const Observations& observed, const Scale& scale) {
  Column column{.name = observed.outcome, .is_metadata = true};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double value = observed.values[row % observed.values.size()];
    column.cells.push_back(fmt::to_string(scale.is_log() ? value : std::exp(scale.forward(value))));
  }
  table.add(std::move(column));
  return table;
}

Learner learner_of(const Model& model, const std::string& outcome) {
  Learner learner = Learner::of(outcome, model);
  learner.binding.columns[model.likelihoods[0].name.text] = outcome;
  if (has_setting_factor(model)) {
    learner.binding.columns[setting_factor] = runs::setting_column;
  }
  return learner;
}

}  // namespace

Scale::Scale(std::vector<double> values) : is_log_(std::ranges::min(values) > 0) {
  std::ranges::sort(values);
  median_ = values[values.size() / 2];
  // The nearer end is the one without a penalty. Twice its distance gives a spread that the priors
  // expect of logarithms.
  const auto [nearer, farther] = std::minmax({median_ - values.front(), values.back() - median_});
  spread_ = 2 * (nearer > 0 ? nearer : farther);
  spread_ = spread_ > 0 ? spread_ : 1;
}

void Surrogate::require_bindable(const Space& space, const Model& model, std::size_t outcome,
                                 const std::vector<Configuration>& configurations) {
  const Observations stand_ins{.outcome = space.outcomes[outcome].name, .values = {1, 2, 3}};
  const Table table = with_response(table_for(space, model, HUGE_VAL, configurations), stand_ins,
                                    Scale(stand_ins.values));
  try {
    resolve_columns(model, table, learner_of(model, stand_ins.outcome).binding);
  } catch (const MissingBinding& error) {
    throw error.with_advice("Give the model's columns the names of the space's options.");
  }
}

Surrogate::Surrogate(const Space& space, const Model& model, const Observations& observed,
                     const std::vector<Configuration>& reach, const FitOptions& options)
    : space_(space),
      scale_(observed.values),
      model_(model),
      limit_(observed.limit),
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
  const Table table = with_response(table_for(space, model, limit_, all), observed, scale_);
  std::vector<std::size_t> rows(observed.values.size());
  std::iota(rows.begin(), rows.end(), 0);
  fit_ = BoundLearner(learner_of(model, observed.outcome), table)
             .fit(rows, options, std::filesystem::temp_directory_path())
             .posterior;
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
  for_each_row(*fit_, table_for(space_, model_, limit_, configurations),
               {.threads = threads_, .noise = PredictOptions::Noise::None, .enough_draws = draws},
               {}, take);
  return result;
}

}  // namespace cenote::tuning
