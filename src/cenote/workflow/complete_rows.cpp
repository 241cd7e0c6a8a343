#include "cenote/workflow/complete_rows.h"

#include <algorithm>

#include "cenote/table/missing.h"
#include "cenote/table/rearrange.h"
#include "cenote/workflow/predict/needs.h"

namespace cenote {
namespace {

std::vector<std::string>& list_for(const Symbol& symbol, UsedColumns& used) {
  if (symbol.kind == Symbol::Kind::Factor) {
    return used.labels;
  }
  return symbol.kind == Symbol::Kind::Block ? used.of_blocks : used.numbers;
}

/// None where the policy leaves every cell as it is.
UsedColumns bound_columns(const Table& table, const Model& model, const BindOptions& options) {
  UsedColumns used;
  if (!table.missing.drops_rows && !table.missing.fill) {
    return used;
  }
  for (const auto& [name, columns] : resolve_columns(model, table, options)) {
    std::ranges::copy(columns, std::back_inserter(list_for(model.at(name), used)));
  }
  return used;
}

}  // namespace

Table complete_rows(const Table& table, const Model& model, const BindOptions& options) {
  return without_missing(table, bound_columns(table, model, options));
}

Table complete_design(const Table& table, const Model& model, const BindOptions& options) {
  return without_missing(
      table,
      bound_columns(with_placeholders(table, response_columns(model, options)), model, options));
}

Table complete_new_rows(const Table& table, const Model& model, const ModelData& training) {
  const Needs needs(model);
  UsedColumns used;
  for (const auto& [name, factor] : training.factors) {
    if (needs.contains(name) && !factor.column.empty()) {
      used.labels.push_back(factor.column);
    }
  }
  for (const auto& [name, columns] : training.columns) {
    if (needs.contains(name)) {
      std::ranges::transform(columns, std::back_inserter(list_for(model.at(name), used)),
                             &ColumnData::column);
    }
  }
  Table as_trained = table;
  for (const auto& [name, labels] : training.text_columns) {
    used.of_blocks.push_back(name);
    // A few rows whose labels are all spelt NA would pass for numbers that are missing.
    if (table.has(name) && !table.at(name).is_text) {
      Column column = table.at(name);
      column.is_text = true;
      as_trained.put(std::move(column));
    }
  }
  return without_missing(as_trained, used);
}

}  // namespace cenote
