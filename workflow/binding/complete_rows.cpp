#include "workflow/complete_rows.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "support/text.h"
#include "table/missing.h"
#include "table/rearrange.h"
#include "table/runs.h"
#include "table/units.h"
#include "workflow/binding/limits.h"
#include "workflow/binding/needs.h"
#include "workflow/binding/released_tables.h"

namespace cenote {
namespace {

std::vector<std::string>& list_for(const Symbol& symbol, UsedColumns& used) {
  if (symbol.kind == Symbol::Kind::Factor) {
    return used.labels;
  }
  if (symbol.may_have_gaps()) {
    return used.with_gaps;
  }
  return symbol.kind == Symbol::Kind::Block ? used.of_blocks : used.numbers;
}

void warn_of_lost_levels(const Table& table, Table& rest, const std::string& column) {
  const std::vector<std::string> labels = rest.levels(column).labels;
  const std::set<std::string_view> kept(labels.begin(), labels.end());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (const Column& cells = table.at(column);
        !cells.lacks_label(row) && !kept.contains(cells.cells[row])) {
      rest.notes.push_back(
          fmt::format("warning: {}: no row of {} is left, so a lag takes the levels on either side "
                      "of it for neighbours",
                      table.place(row, column), quote(cells.cells[row])));
      return;
    }
  }
}

/// Of a table of runs, those that have the outcomes that the model reads.
Table usable_runs(const Table& table, const Model& model, const BindOptions& options) {
  if (runs::outcomes_in(table).empty()) {
    return table;
  }
  ColumnsByName bound = resolve_columns(model, table, options);
  std::vector<std::string> read;
  for (const auto& [name, columns] : bound) {
    std::ranges::copy(columns, std::back_inserter(read));
  }
  std::vector<std::string> censored;
  for (const ast::Statement& likelihood : model.likelihoods) {
    const auto& limit = likelihood.censored_above;
    if (limit && std::ranges::count(bound[limit->name.text], runs::limit_column) > 0) {
      std::ranges::copy(bound[likelihood.name.text], std::back_inserter(censored));
    }
  }
  return runs::with_outcomes(table, read, censored);
}

/// The columns are bound in `whole`, which is the table with any responses that it lacks.
Table completed(Table table, const Table& whole, const Model& model, const BindOptions& options) {
  UsedColumns used;
  const auto has_remark = [](const auto& column) { return !column->remark.empty(); };
  if (!table.missing.drops_rows && !table.missing.fill &&
      std::ranges::none_of(table.columns(), has_remark)) {
    return table;
  }
  std::vector<std::string> ordered;
  for (const auto& [name, columns] : resolve_columns(model, whole, options)) {
    if (model.is_sequential() && model.is_ordered(name)) {
      std::ranges::copy(columns, std::back_inserter(ordered));
    }
    std::ranges::copy(columns, std::back_inserter(list_for(model.at(name), used)));
    if (const std::string by = order_column_of(model.at(name)); !by.empty()) {
      used.labels.push_back(by);
    }
    if (is_limit(model, model.at(name))) {
      table = with_infinities(std::move(table), columns[0]);
    }
  }
  Table rest = without_missing(table, used);
  for (const std::string& column : ordered) {
    warn_of_lost_levels(table, rest, column);
  }
  return rest;
}

}  // namespace

void match_unit(Table& table, const std::string& name, const ModelData& training) {
  if (!table.has(name)) {
    return;
  }
  const Column& column = table.at(name);
  const std::string fitted = training.units.contains(name) ? training.units.at(name) : "";
  for (std::size_t row = 0; column.unit != fitted && row < table.rows(); ++row) {
    const std::string cell =
        fmt::format("{}: {}", table.place(row, name), quote(column.cells[row]));
    if (parse_quantity(column.cells[row])) {
      throw UserError(
          fitted.empty()
              ? cell + " has a unit, but the fit's numbers had none; write it as they were written"
              : fmt::format("{} is in {}, but the fit's cells were in {}", cell, column.unit,
                            fitted));
    }
    if (column.unit.empty() && std::islessgreater(column.value(row), 0)) {
      table.notes.push_back(fmt::format(
          "warning: {} has no unit, as the fit's cells had, so the column is taken to be in {}",
          cell, fitted));
      break;
    }
  }
  if (!column.unit.empty()) {
    set_text(table, name, false);
  }
}

Table complete_rows(const Table& table, const Model& model, const BindOptions& options) {
  const Table usable = usable_runs(table, model, options);
  return completed(usable, usable, model, options);
}

Table complete_design(const Table& table, const Model& model, const BindOptions& options) {
  return completed(table,
                   with_stand_in_responses(model, nullptr, table, response_columns(model, options)),
                   model, options);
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
  Table as_trained =
      training.is_of_first_release ? as_first_release_read(table, model, training) : table;
  for (const auto* names : {&used.numbers, &used.of_blocks, &used.with_gaps}) {
    for (const std::string& name : *names) {
      match_unit(as_trained, name, training);
    }
  }
  as_trained = with_infinities(std::move(as_trained), model, training);
  for (const auto& [name, labels] : training.text_columns) {
    used.of_blocks.push_back(name);
    // A few rows whose labels are all spelt NA would pass for numbers that are missing.
    if (table.has(name)) {
      set_text(as_trained, name, true);
    }
  }
  return without_missing(as_trained, used);
}

}  // namespace cenote
