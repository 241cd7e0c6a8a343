#include "workflow/predict/training_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "table/builder.h"
#include "table/rearrange.h"

namespace cenote {

Table training_table(const FitRecord& record) { return table_of(record.model, record.data); }

Table table_of(const Model& model, const ModelData& data) {
  std::map<std::string, std::function<std::string(std::size_t)>> cell_of;
  std::vector<std::string> names;
  const auto add = [&](const std::string& column, const auto& cell) {
    if (!column.empty() && cell_of.emplace(column, cell).second) {
      names.push_back(column);
    }
  };
  for (const auto& entry : data.factors) {
    const Levels& levels = entry.second.levels;
    add(entry.second.column,
        [&levels](std::size_t row) { return levels.labels[levels.of_row[row]]; });
  }
  for (const auto& [name, columns] : data.columns) {
    const Symbol& symbol = model.at(name);
    const Indices* level =
        symbol.is_per_row() ? nullptr : &data.factors.at(symbol.dimensions[0]).levels.of_row;
    for (const ColumnData& column : columns) {
      add(column.column, [&column, level](std::size_t row) {
        const double value = column.values[level != nullptr ? (*level)[row] : row];
        return std::isnan(value) ? "" : fmt::format("{}", value);
      });
    }
  }
  TableBuilder table("the fit's table", names);
  std::vector<std::string> cells(names.size());
  for (std::size_t row = 0; row < data.rows; ++row) {
    for (std::size_t j = 0; j < names.size(); ++j) {
      cells[j] = cell_of.at(names[j])(row);
    }
    table.add_row(std::vector<std::string_view>(cells.begin(), cells.end()), row + 2);
  }
  return std::move(table).finish();
}

Table table_as_written(const Model& model, const ModelData& data) {
  Table table = table_of(model, data);
  for (const auto& [name, labels] : data.text_columns) {
    const std::vector<std::string> indicators = data.indicators_of(name);
    if (!std::ranges::all_of(indicators, [&](const std::string& it) { return table.has(it); })) {
      continue;
    }
    Column column{.name = name, .is_text = true};
    for (std::size_t row = 0; row < table.rows(); ++row) {
      const auto on = std::ranges::find_if(
          indicators, [&](const std::string& it) { return table.at(it).value(row) == 1; });
      column.cells.push_back(labels[on == indicators.end() ? 0 : 1 + (on - indicators.begin())]);
    }
    table = without_columns(table, indicators);
    table.put(std::move(column));
  }
  return table;
}

}  // namespace cenote
