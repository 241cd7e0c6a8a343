#include "report/tables.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "support/text.h"
#include "workflow/binding/exclusive_pairs.h"
#include "workflow/models.h"

namespace cenote {
namespace {

using Style = ResultTable::Column::Style;

std::string kind_of(const Model& model, const Symbol& symbol) {
  constexpr std::array names = {"factor",    "data",       "columns", "const",
                                "parameter", "definition", "dim"};
  return model.is_response(symbol.name()) ? "response"
                                          : names[static_cast<std::size_t>(symbol.kind)];
}

std::string columns_of(const Symbol& symbol, const ModelData& data) {
  if (symbol.kind == Symbol::Kind::Factor && symbol.is_read()) {
    return quote(data.factors.at(symbol.name()).column);
  }
  if (symbol.is_derived()) {
    return symbol.statement.value.name.text + " of " + symbol.source();
  }
  std::vector<std::string> names;
  if (symbol.is_column()) {
    for (const ColumnData& column : data.columns.at(symbol.name())) {
      names.push_back(column.column);
    }
  }
  return quote_all(names, 5);
}

void add_probabilities(ResultTable& table, const ResponsePredictions& predicted) {
  const std::size_t count = predicted.labels.size();
  for (std::size_t k = 0; k < count; ++k) {
    std::string name = predicted.response + "=" + predicted.labels[k];
    while (table.input->has(name)) {
      name.insert(0, "p_");
    }
    table.columns.push_back({name});
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      table.rows[row].emplace_back(predicted.probabilities[row * count + k]);
    }
  }
}

/// Of the indicator of one label, with the diagnostics of its element.
DrawSummary as_indicator(DrawSummary element, double probability) {
  const auto quantile = [&](double share) { return probability > 1 - share ? 1.0 : 0.0; };
  const double sd = std::sqrt(probability * (1 - probability));
  return {probability,      sd,
          quantile(0.05),   quantile(0.5),
          quantile(0.95),   sd / std::sqrt(element.ess_bulk),
          element.ess_bulk, element.ess_tail,
          element.rhat};
}

}  // namespace

ResultTable summary_table(const Summary& summary, std::size_t largest, double least_probability) {
  ResultTable table{{{"parameter"},
                     {"mean"},
                     {"sd"},
                     {"q05"},
                     {"q50"},
                     {"q95"},
                     {"mcse_mean"},
                     {"ess_bulk", Style::Whole},
                     {"ess_tail", Style::Whole},
                     {"rhat", Style::ThreeDecimals}}};
  const auto add = [&](const std::string& name, const DrawSummary& row) {
    table.rows.push_back({name, row.mean, row.sd, row.q05, row.q50, row.q95, row.mcse_mean,
                          row.ess_bulk, row.ess_tail, row.rhat});
  };
  std::size_t first = 0;
  for (const LabelledShape& shape : summary.shapes) {
    const auto labelled = summary.label_probabilities.find(shape.name);
    for (std::size_t i = 0; shape.size() <= largest && i < shape.size(); ++i) {
      if (labelled == summary.label_probabilities.end()) {
        add(shape.element_name(i), summary.elements[first + i]);
        continue;
      }
      const auto& [labels, probabilities] = labelled->second;
      for (std::size_t k = 0; k < labels.size(); ++k) {
        if (const double probability = probabilities[i * labels.size() + k];
            probability >= least_probability) {
          add(shape.element_name(i) + "=" + labels[k],
              as_indicator(summary.elements[first + i], probability));
        }
      }
    }
    first += shape.size();
  }
  return table;
}

ResultTable prediction_table(const Table& input,
                             const std::vector<ResponsePredictions>& predictions) {
  const std::array<std::string, 4> statistics = {"mean", "q05", "q50", "q95"};
  ResultTable table{{},
                    std::vector<std::vector<ResultTable::Cell>>(input.rows()),
                    &input,
                    std::vector<std::size_t>(input.rows())};
  std::iota(table.input_rows.begin(), table.input_rows.end(), 0);
  for (const ResponsePredictions& predicted : predictions) {
    const auto& [response, rows, labels, probabilities] = predicted;
    if (!labels.empty()) {
      add_probabilities(table, predicted);
      continue;
    }
    std::string prefix = predictions.size() > 1 ? response + "_" : "";
    while (std::ranges::any_of(statistics,
                               [&](const std::string& name) { return input.has(prefix + name); })) {
      prefix += response + "_";
    }
    for (const std::string& name : statistics) {
      table.columns.push_back({prefix + name});
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      table.rows[row].insert(table.rows[row].end(),
                             {rows[row].mean, rows[row].q05, rows[row].q50, rows[row].q95});
    }
  }
  return table;
}

ResultTable model_table(const Model& model, const ModelData* data) {
  ResultTable table{{{"name"}, {"kind"}, {"dimensions"}}};
  if (data != nullptr) {
    table.columns.insert(table.columns.end(), {{"size", Style::Whole}, {"columns"}});
  }
  for (const Symbol& symbol : model.symbols) {
    table.rows.push_back(
        {symbol.name(), kind_of(model, symbol), join(symbol.written_dimensions(), ", ")});
    if (data == nullptr) {
      continue;
    }
    const std::size_t size =
        shape_of(model, *data,
                 symbol.is_dimension() ? Symbol{.dimensions = {symbol.name()}} : symbol)
            .size();
    table.rows.back().insert(table.rows.back().end(),
                             {static_cast<double>(size), columns_of(symbol, *data)});
  }
  return table;
}

ResultTable standard_models_table() {
  ResultTable table{{{"model"}, {"description"}}};
  for (const SourceFile& model : standard_models()) {
    table.rows.push_back({model.name, std::string(trim(split(model.text, '\n')[0].substr(1)))});
  }
  return table;
}

std::vector<std::string> describe_blocks(const ModelData& data) {
  const std::map<Redundancy, std::string> reasons = {
      {Redundancy::Constant, "constant"},
      {Redundancy::Default, "the default of a group of which exactly one is on"},
      {Redundancy::Dependent, "reproduced exactly by other columns"}};
  std::map<std::pair<std::string, Redundancy>, std::vector<std::string>> names;
  for (const DroppedColumn& dropped : data.dropped) {
    names[{dropped.block, dropped.reason}].push_back(dropped.column);
  }
  std::vector<std::string> lines;
  lines.reserve(data.text_columns.size() + names.size());
  for (const auto& [column, labels] : data.text_columns) {
    lines.push_back(
        labels.size() == 1
            ? fmt::format("{} is always {}, so it gives no column", quote(column), quote(labels[0]))
            : fmt::format("{} is text, so it gives {}, against {}", quote(column),
                          quote_all(data.indicators_of(column), 5), quote(labels[0])));
  }
  for (const auto& [key, columns] : names) {
    lines.push_back(fmt::format("drop_redundant removed from {}, as {}: {}", key.first,
                                reasons.at(key.second), quote_all(columns)));
  }
  std::ranges::copy(describe_exclusive_pairs(data), std::back_inserter(lines));
  return lines;
}

}  // namespace cenote
