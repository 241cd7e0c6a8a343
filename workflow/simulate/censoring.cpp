#include "workflow/simulate/censoring.h"

#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "table/builder.h"
#include "workflow/binding/limits.h"

namespace cenote {
namespace {

Vector limits_of(const FitRecord& record, const std::optional<ast::Expression>& limit,
                 const Table& table, double none) {
  const auto everywhere = [&](double value) { return Vector(table.rows(), value); };
  if (!limit || limit->as_number()) {
    return everywhere(limit ? limit->as_number().value_or(none) : none);
  }
  const std::string& name = limit->name.text;
  if (record.constants.contains(name)) {
    return everywhere(record.constants.at(name));
  }
  const std::string& column = record.data.columns.at(name)[0].column;
  return table.has(column) ? with_infinities(table, column).numbers(column).to_vector()
                           : everywhere(none);
}

}  // namespace

Censoring::Censoring(const FitRecord& record, const ast::Statement& likelihood, const Table& table)
    : least_(limits_of(record, likelihood.censored_below, table,
                       -std::numeric_limits<double>::infinity())),
      most_(limits_of(record, likelihood.censored_above, table,
                      std::numeric_limits<double>::infinity())) {
  if (!Law(likelihood).distribution->is_discrete()) {
    return;
  }
  for (double& limit : least_) {
    limit = std::floor(limit);
  }
  for (double& limit : most_) {
    limit = std::ceil(limit);
  }
}

Table training_table(const FitRecord& record) {
  const ModelData& data = record.data;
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
    const Symbol& symbol = record.model.at(name);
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

}  // namespace cenote
