#include "report/analysis_tables.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/highest.h"
#include "support/text.h"

namespace cenote {
namespace {

using Cell = ResultTable::Cell;
using Style = ResultTable::Column::Style;
using Json = nlohmann::ordered_json;

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

Cell alpha_cell(double alpha) { return std::isinf(alpha) ? Cell("all") : Cell(alpha); }

/// A table whose own columns follow a user's, under names that those do not have.
ResultTable after(const Table& input, std::vector<ResultTable::Column> columns) {
  while (std::ranges::any_of(
      columns, [&](const ResultTable::Column& column) { return input.has(column.name); })) {
    for (ResultTable::Column& column : columns) {
      column.name.insert(0, "fit_");
    }
  }
  return {.columns = std::move(columns), .input = &input};
}

std::vector<std::string> first_workloads(const Coverage& coverage, std::size_t count) {
  std::vector<std::string> workloads(count);
  for (std::size_t i = 0; i < count; ++i) {
    workloads[i] = coverage.steps[i].workload;
  }
  return workloads;
}

const std::vector<std::string>& left_uncovered(const Coverage& coverage) {
  return coverage.steps[coverage.practical_size - 1].after.uncovered_options;
}

std::vector<std::string> new_options(const Contribution& contribution) {
  std::vector<std::string> names;
  for (const Contribution::Option& each : contribution.options) {
    if (each.is_new) {
      names.push_back(each.option);
    }
  }
  return names;
}

Json as_json(const Contribution& contribution) {
  Json options = Json::array();
  for (const auto& [option, nearest, divergence, is_new] : contribution.options) {
    options.push_back(
        {{"option", option}, {"nearest_workload", nearest}, {"kld", divergence}, {"new", is_new}});
  }
  return {{"workload", contribution.workload},
          {"adds", new_options(contribution)},
          {"options", options}};
}

}  // namespace

ResultTable evaluation_table(const Evaluation& evaluation) {
  ResultTable table{{{"model"},
                     {"alpha", Style::ThreeDecimals},
                     {"pmape"},
                     {"pmape_se"},
                     {"mape"},
                     {"coverage90", Style::ThreeDecimals}}};
  for (const Evaluation::Cell& cell : evaluation.cells) {
    table.rows.push_back({cell.learner, alpha_cell(cell.alpha), cell.pmape, cell.pmape_error,
                          cell.mape, cell.coverage90});
  }
  return table;
}

ResultTable split_table(const Experiment& experiment, std::size_t repetition) {
  ResultTable table{{{"repetition"}, {"role"}, {"alpha"}, {"row"}}};
  const auto add = [&](const std::string& role, const Cell& alpha,
                       const std::vector<std::size_t>& rows) {
    for (const std::size_t row : rows) {
      table.rows.push_back({repetition + 1.0, role, alpha, row + 1.0});
    }
  };
  for (const double alpha : experiment.options().alphas) {
    add("train", alpha_cell(alpha), experiment.splits().at(repetition, alpha).training);
  }
  add("test", absent, experiment.splits().at(repetition, 0).test);
  return table;
}

ResultTable influences_table(const Influences& influences) {
  ResultTable table{{{"option"},
                     {"influence"},
                     {"setting"},
                     {"mean"},
                     {"hdi_low"},
                     {"hdi_high"},
                     {"unit"},
                     {"kld", Style::ThreeDecimals},
                     {"informative"},
                     {"informative_share", Style::ThreeDecimals},
                     {"invariant"},
                     {"outlier"}}};
  const bool has_labels = std::ranges::any_of(
      influences.options, [](const OptionInfluences& own) { return !own.baseline.empty(); });
  if (has_labels) {
    table.columns.push_back({"baseline"});
  }
  for (const OptionInfluences& own : influences.options) {
    const std::size_t first_row = table.rows.size();
    const bool is_compared = own.general && !own.by_setting.empty();
    const auto compared = [&](const Cell& cell) { return is_compared ? cell : Cell(absent); };
    if (const std::optional<Influence>& general = own.general) {
      table.rows.push_back({own.option, "general", absent, general->mean, general->low,
                            general->high, influences.unit, absent, absent,
                            compared(own.informative_share()),
                            compared(own.informative_share() == 0), own.is_outlier});
    }
    for (std::size_t i = 0; i < own.by_setting.size(); ++i) {
      const auto& [influence, divergence, is_informative] = own.by_setting[i];
      table.rows.push_back({own.option, "specific", influences.settings[i], influence.mean,
                            influence.low, influence.high, influences.unit, divergence,
                            compared(is_informative), absent, absent, absent});
    }
    for (std::size_t row = first_row; has_labels && row < table.rows.size(); ++row) {
      table.rows[row].push_back(own.baseline.empty() ? Cell(absent) : Cell(own.baseline));
    }
  }
  return table;
}

ResultTable ranked_influences_table(const Influences& influences, std::size_t most) {
  constexpr std::size_t most_settings = 2;
  const ResultTable whole = influences_table(influences);
  const std::size_t each = whole.rows.size() / influences.options.size();
  ResultTable table{whole.columns};
  for (const OptionInfluences* option : influences.ranked()) {
    const std::size_t general = option->general ? 1 : 0;
    std::vector<std::size_t> settings = first_of(influences.standing_out(*option), most_settings);
    if (whole.rows.size() <= most || !option->general) {
      settings.resize(option->by_setting.size());
      std::iota(settings.begin(), settings.end(), 0);
    }
    if (!table.rows.empty() && table.rows.size() + general + settings.size() > most) {
      break;
    }
    const std::span own =
        std::span(whole.rows).subspan((option - influences.options.data()) * each);
    std::ranges::copy(own.first(general), std::back_inserter(table.rows));
    for (const std::size_t setting : settings) {
      table.rows.push_back(own[general + setting]);
    }
  }
  return table;
}

ResultTable interactions_table(const Interactions& interactions) {
  ResultTable table{{{"option"}, {"with"}, {"mean"}, {"hdi_low"}, {"hdi_high"}, {"unit"}}};
  for (const auto& [first, second, change] : interactions.pairs) {
    table.rows.push_back({first, second, change.mean, change.low, change.high, interactions.unit});
  }
  return table;
}

ResultTable curves_table(const Curves& curves) {
  ResultTable table{
      {{"option"}, {"setting"}, {"value"}, {"mean"}, {"hdi_low"}, {"hdi_high"}, {"unit"}}};
  for (const auto& [option, values, by_setting] : curves.curves) {
    for (std::size_t setting = 0; setting < by_setting.size(); ++setting) {
      const Cell label = curves.settings.empty() ? Cell(absent) : Cell(curves.settings[setting]);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const auto [mean, low, high] = by_setting[setting][i];
        table.rows.push_back({option, label, values[i], mean, low, high, curves.unit});
      }
    }
  }
  return table;
}

ResultTable curve_table(const Curves& curves, const Curves::Curve& curve) {
  constexpr std::size_t most_values = 8;
  ResultTable table{{ResultTable::Column{curve.option}}};
  const std::vector<std::size_t> values = evenly_spaced(curve.values.size(), most_values);
  for (const std::size_t i : values) {
    table.columns.push_back({fmt::format("{:.{}g}", curve.values[i],
                                         curve.values[i] == std::floor(curve.values[i]) ? 15 : 6)});
  }
  for (const std::size_t setting : curve.telling_settings()) {
    std::vector<Cell>& row = table.rows.emplace_back(
        1, Cell(curves.settings.empty() ? "all" : curves.settings[setting]));
    for (const std::size_t i : values) {
      row.emplace_back(curve.by_setting[setting][i].mean);
    }
  }
  return table;
}

ResultTable coverage_table(const Coverage& coverage) {
  ResultTable table{{{"step", Style::Whole},
                     {"workload"},
                     {"loss"},
                     {"uncovered_loss"},
                     {"uncovered_pairs", Style::Whole},
                     {"uncovered_options", Style::Whole},
                     {"practical"}}};
  for (std::size_t i = 0; i < coverage.steps.size(); ++i) {
    const SetCoverage& set = coverage.steps[i].after;
    table.rows.push_back({i + 1.0, coverage.steps[i].workload, set.loss, set.uncovered_loss,
                          static_cast<double>(set.uncovered_pairs),
                          static_cast<double>(set.uncovered_options.size()),
                          i < coverage.practical_size});
  }
  return table;
}

ResultTable contribution_table(const Contribution& contribution) {
  ResultTable table{{{"option"}, {"nearest_workload"}, {"kld", Style::ThreeDecimals}, {"new"}}};
  for (const auto& [option, nearest, divergence, is_new] : contribution.options) {
    table.rows.push_back({option, nearest, divergence, is_new});
  }
  return table;
}

std::string describe(const Coverage& coverage) {
  const std::size_t all = coverage.steps.size();
  return fmt::format(
      "Practical set: {}\nComplete set: {}\nOptions that the practical set leaves uncovered: {}\n",
      quote_all(first_workloads(coverage, coverage.practical_size), all),
      quote_all(first_workloads(coverage, all), all),
      left_uncovered(coverage).empty() ? "none" : quote_all(left_uncovered(coverage)));
}

std::string describe(const Contribution& contribution) {
  const std::vector<std::string> added = new_options(contribution);
  if (added.empty()) {
    return quote(contribution.workload) + " adds nothing: the others cover it.\n";
  }
  return fmt::format("{} shows influences that no other workload covers, of {}.\n",
                     quote(contribution.workload), quote_all(added));
}

std::string coverage_json(const Coverage& coverage, const std::optional<Contribution>& candidate) {
  Json steps = Json::array();
  for (const auto& [workload, set] : coverage.steps) {
    steps.push_back({{"workload", workload},
                     {"loss", set.loss},
                     {"uncovered_loss", set.uncovered_loss},
                     {"uncovered_pairs", set.uncovered_pairs},
                     {"uncovered_options", set.uncovered_options}});
  }
  Json all = {{"practical", first_workloads(coverage, coverage.practical_size)},
              {"complete", first_workloads(coverage, coverage.steps.size())},
              {"uncovered_options", left_uncovered(coverage)},
              {"steps", steps}};
  if (candidate) {
    all["candidate"] = as_json(*candidate);
  }
  return all.dump(2) + "\n";
}

ResultTable contrast_table(const Contrast& contrast, const std::string& by) {
  ResultTable table{{{"ratio"}, {"q05"}, {"q95"}, {"probability", Style::ThreeDecimals}}};
  if (!by.empty()) {
    const bool is_taken = std::ranges::count(table.columns, by, &ResultTable::Column::name) > 0;
    table.columns.insert(table.columns.begin(), ResultTable::Column{is_taken ? "by_" + by : by});
  }
  for (const auto& [label, ratio, probability] : contrast.groups) {
    std::vector<Cell>& row = table.rows.emplace_back(by.empty() ? 0 : 1, Cell(label));
    row.insert(row.end(), {ratio.q50, ratio.q05, ratio.q95, probability});
  }
  return table;
}

ResultTable leaders_table(const Leaders& leaders) {
  std::vector<ResultTable::Column> columns{
      {"mean"}, {"q05"}, {"q95"}, {"probability_best", Style::ThreeDecimals}};
  if (leaders.has_conditions) {
    columns.push_back({"probability_holds", Style::ThreeDecimals});
  }
  ResultTable table = after(leaders.candidates, columns);
  for (const auto& [row, expected, probability, holds] : leaders.leaders) {
    table.input_rows.push_back(row);
    table.rows.push_back({expected.mean, expected.q05, expected.q95, probability, holds});
    table.rows.back().resize(columns.size());
  }
  return table;
}

ResultTable measured_table(const Leaders& leaders) {
  ResultTable table{.input = &leaders.measured};
  while (table.rows.size() < leaders.measured.rows()) {
    table.input_rows.push_back(table.rows.size());
    table.rows.emplace_back();
  }
  return table;
}

ResultTable front_table(const ParetoFront& front) {
  std::vector<ResultTable::Column> columns;
  for (const Objective& objective : front.objectives) {
    columns.push_back({objective.outcome});
    if (!front.is_measured) {
      columns.insert(columns.end(), {{objective.outcome + "_q05"}, {objective.outcome + "_q95"}});
    }
  }
  if (!front.is_measured) {
    columns.push_back({"probability_front", Style::ThreeDecimals});
  }
  ResultTable table = after(front.candidates, columns);
  for (const auto& [row, outcomes, probability, is_on_front] : front.points) {
    const auto& [first, second] = outcomes;
    if (!is_on_front) {
      continue;
    }
    table.input_rows.push_back(row);
    if (front.is_measured) {
      table.rows.push_back({first.q50, second.q50});
    } else {
      table.rows.push_back(
          {first.q50, first.q05, first.q95, second.q50, second.q05, second.q95, probability});
    }
  }
  return table;
}

ResultTable advice_table(const tuning::Advice& advice, bool has_commands) {
  const std::string gain = advice.recommendations[0].is_gain_in_percent ? "gain_percent" : "gain";
  std::vector<ResultTable::Column> columns{
      {advice.outcome}, {"q05"},      {"q95"},      {gain},
      {"gain_q05"},     {"gain_q95"}, {"measured"}, {"runs", Style::Whole}};
  if (advice.has_conditions) {
    columns.push_back({"probability_holds", Style::ThreeDecimals});
  }
  if (has_commands) {
    columns.push_back({"command"});
  }
  ResultTable table = after(advice.configurations, columns);
  for (std::size_t row = 0; row < advice.recommendations.size(); ++row) {
    const tuning::Recommendation& it = advice.recommendations[row];
    const Prediction gained = it.gain.value_or(Prediction{NAN, NAN, NAN, NAN});
    table.input_rows.push_back(row);
    table.rows.push_back({it.objective.q50, it.objective.q05, it.objective.q95, gained.q50,
                          gained.q05, gained.q95, it.measured, static_cast<double>(it.runs)});
    if (advice.has_conditions) {
      table.rows.back().emplace_back(it.probability_holds);
    }
    if (has_commands) {
      table.rows.back().emplace_back(advice.commands[row]);
    }
  }
  return table;
}

ResultTable suggestions_table(const Suggestions& suggestions) {
  ResultTable table = after(suggestions.candidates, {ResultTable::Column{"variance_removed"}});
  for (const auto& [row, gain] : suggestions.batch) {
    table.input_rows.push_back(row);
    table.rows.emplace_back(1, Cell(gain));
  }
  return table;
}

}  // namespace cenote
