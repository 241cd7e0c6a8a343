#include "analysis/effects/scenarios.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "analysis/effects/prediction_changes.h"
#include "analysis/effects/unseen_setting.h"
#include "support/parallel.h"
#include "workflow/predict/row_model.h"
#include "workflow/predict/training_table.h"

namespace cenote {
namespace {

constexpr double fewest_rows_a_group = 8;
constexpr double most_rows_a_group = 400;
constexpr std::size_t most_cells_a_table = 4'000'000;

std::size_t count_columns(const ModelData& data) {
  std::size_t count = 1;
  for (const auto& [name, columns] : data.columns) {
    count += columns.size();
  }
  return count;
}

/// Whether a row can be given another level, and keep those of all other factors.
bool stands_alone(const Model& model, const std::string& factor) {
  return model.at(factor).statement.parents.empty() &&
         std::ranges::none_of(model.all(Symbol::Kind::Factor), [&](const Symbol* other) {
           return other->name() != factor && model.reaches(other->name(), factor);
         });
}

/// A process may know two influences to a tenth of a percent, and any difference then has a large
/// divergence. This noise, on the log scale, makes those within a few percent alike.
void blur(std::vector<InfluenceDraws::Draws>& groups, std::uint64_t seed) {
  double size = 0;
  for (const InfluenceDraws::Draws& group : groups) {
    size += std::abs(math::mean(group.compared)) / static_cast<double>(groups.size());
  }
  const double resolution = 0.02 + 0.01 * size;
  for (InfluenceDraws::Draws& group : groups) {
    Rng rng(seed, Rng::Purpose::Noise);
    for (double& value : group.compared) {
      value += resolution * rng.normal();
    }
  }
}

}  // namespace

Scenario scenario_of(const OptionChange& option, double value) {
  Scenario cells = option.siblings;
  cells[option.column] = value;
  return cells;
}

Scenarios::Scenarios(const Posterior& fit, const Plan& plan) : fit_(fit) {
  const FitRecord& record = fit.record();
  const std::size_t groups =
      plan.factor.empty() ? 1 : record.data.factors.at(plan.factor).levels.labels.size();
  const double predictions =
      std::min(plan.most_predictions, 4.0 * most_cells_a_table / count_columns(record.data));
  const auto each = static_cast<std::size_t>(
      std::clamp(predictions / static_cast<double>(plan.scenarios * groups), fewest_rows_a_group,
                 most_rows_a_group));
  if (plan.factor.empty() || !stands_alone(record.model, plan.factor)) {
    take_rows_of_each_level(plan, each);
    return;
  }
  has_unseen_group_ = plan.has_unseen_group;
  put_rows_in_each_level(plan, each);
  if (has_unseen_group_ && !can_predict()) {
    has_unseen_group_ = false;
    put_rows_in_each_level(plan, each);
  }
}

std::vector<std::size_t> Scenarios::sample_of(std::vector<std::size_t> rows, std::size_t most) {
  if (rows.size() > most) {
    Rng(0, Rng::Purpose::Candidates).shuffle(rows);
    rows.resize(most);
    notes_ = {
        fmt::format("note: each change is averaged over a random {} of the fit's rows", most)};
  }
  return rows;
}

void Scenarios::take_rows_of_each_level(const Plan& plan, std::size_t each) {
  const FitRecord& record = fit_.record();
  const Indices levels = levels_along(record.model, record.data, row_dimension, plan.factor);
  std::vector<std::vector<std::size_t>> by_level(std::ranges::max(levels) + 1);
  for (std::size_t row = 0; row < levels.size(); ++row) {
    by_level[levels[row]].push_back(row);
  }
  std::vector<std::size_t> rows;
  for (const std::vector<std::size_t>& own : by_level) {
    for (const std::size_t row : sample_of(own, each)) {
      rows.push_back(row);
      group_of_row_.push_back(levels[row]);
    }
  }
  rows_ = with_rows(record.model, record.data, rows);
}

/// Levels then cannot differ only because they were measured in other configurations.
void Scenarios::put_rows_in_each_level(const Plan& plan, std::size_t each) {
  const FitRecord& record = fit_.record();
  const std::vector<std::string>& labels = record.data.factors.at(plan.factor).levels.labels;
  std::vector<std::size_t> all(record.data.rows);
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::size_t> rows;
  group_of_row_.clear();
  for (const std::size_t row : sample_of(all, each)) {
    for (std::size_t group = 0; group < labels.size() + (has_unseen_group_ ? 1 : 0); ++group) {
      rows.push_back(row);
      group_of_row_.push_back(static_cast<std::int32_t>(group));
    }
  }
  rows_ = with_rows(record.model, record.data, rows);
  Levels& levels = rows_.factors.at(plan.factor).levels;
  levels.of_row = group_of_row_;
  if (has_unseen_group_) {
    add_level(record.model, rows_, plan.factor);
    levels.labels.back() = std::ranges::max(labels) + " and another";
  }
}

void Scenarios::require_predictions() const {
  for_each_row(fit_, table_of(fit_.record().model, rows_),
               {.noise = PredictOptions::Noise::None, .enough_draws = 1},
               mediation_of_candidates(fit_.record()), [](std::size_t, std::span<double>) {});
}

bool Scenarios::can_predict() const {
  try {
    require_predictions();
    return true;
  } catch (const UserError&) {
    return false;
  }
}

/// The scenarios of one row stand together, so that a slice of the table has few distinct inputs.
Table Scenarios::table_under(std::span<const Scenario> scenarios) const {
  const Model& model = fit_.record().model;
  std::vector<std::size_t> rows(rows_.rows * scenarios.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = i / scenarios.size();
  }
  ModelData data = with_rows(model, rows_, rows);
  for (auto& [name, columns] : data.columns) {
    for (ColumnData& column : columns) {
      for (std::size_t k = 0; k < scenarios.size() && model.at(name).is_per_row(); ++k) {
        const auto cell = scenarios[k].find(column.column);
        for (std::size_t i = k; cell != scenarios[k].end() && i < rows.size();
             i += scenarios.size()) {
          column.values.set(i, cell->second);
        }
      }
    }
  }
  return table_of(model, data);
}

std::vector<std::vector<Scenarios::Means>> Scenarios::run(const std::vector<Scenario>& scenarios,
                                                          PredictOptions options) const {
  options.noise = PredictOptions::Noise::None;
  Vector sizes(std::ranges::max(group_of_row_) + 1);
  for (const std::size_t group : group_of_row_) {
    ++sizes[group];
  }
  std::vector means(scenarios.size(), std::vector<Means>(sizes.size()));
  const std::size_t at_once = 1 + most_cells_a_table / count_columns(rows_) / rows_.rows;
  for (std::size_t first = 0; first < scenarios.size(); first += at_once) {
    const std::span some =
        std::span(scenarios).subspan(first, std::min(at_once, scenarios.size() - first));
    const auto add = [&](std::size_t row, std::span<double> draws) {
      const std::size_t group = group_of_row_[row / some.size()];
      Means& own = means[first + row % some.size()][group];
      own.of_values.resize(draws.size());
      own.of_logarithms.resize(draws.size());
      math::add_scaled(own.of_values, 1 / sizes[group], draws);
      std::ranges::transform(draws, draws.begin(), [](double value) { return std::log(value); });
      math::add_scaled(own.of_logarithms, 1 / sizes[group], draws);
    };
    for_each_row(fit_, table_under(some), options, mediation_of_candidates(fit_.record()), add);
  }
  return means;
}

InfluenceDraws::Draws change_between(const Scenarios::Means& before, const Scenarios::Means& after,
                                     bool is_percent) {
  InfluenceDraws::Draws change;
  for (std::size_t i = 0; i < before.of_values.size(); ++i) {
    const double difference = after.of_values[i] - before.of_values[i];
    change.in_units.push_back(is_percent ? 100 * difference / before.of_values[i] : difference);
    change.compared.push_back(is_percent ? after.of_logarithms[i] - before.of_logarithms[i]
                                         : difference);
  }
  return change;
}

std::vector<std::string> for_each_change_by_scenarios(const Posterior& fit,
                                                      const std::string& factor, bool is_percent,
                                                      const std::vector<OptionChange>& changes,
                                                      const InfluenceRequest& request,
                                                      const VisitInfluence& visit) {
  constexpr std::size_t enough_draws = 500;
  std::vector<Scenario> ends;
  for (const OptionChange& change : changes) {
    ends.insert(ends.end(),
                {scenario_of(change, change.least), scenario_of(change, change.greatest)});
  }
  const Scenarios scenarios(fit, {ends.size(), factor, request.has_general});
  const auto means = scenarios.run(
      ends, {.seed = request.seed, .threads = request.threads, .enough_draws = enough_draws});
  parallel_for(changes.size(), request.threads, [&](std::size_t option) {
    InfluenceDraws draws;
    for (std::size_t group = 0; group < means[0].size(); ++group) {
      drop_undefined(changes[option],
                     draws.by_setting.emplace_back(change_between(
                         means[2 * option][group], means[2 * option + 1][group], is_percent)));
    }
    if (is_percent) {
      blur(draws.by_setting, request.seed);
    }
    if (factor.empty() || scenarios.has_unseen_group()) {
      draws.general = std::move(draws.by_setting.back());
      draws.by_setting.pop_back();
    }
    visit(option, std::move(draws));
  });
  std::vector<std::string> notes = scenarios.notes();
  if (request.has_general && !factor.empty() && !scenarios.has_unseen_group()) {
    notes.push_back("note: the model cannot predict for a new " + factor +
                    ", so there is no general influence to compare with");
  }
  return notes;
}

}  // namespace cenote
