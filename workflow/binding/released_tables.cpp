#include "workflow/binding/released_tables.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"
#include "table/benchmarks/runs.h"
#include "workflow/binding/needs.h"

namespace cenote {
namespace {

using Labels = std::vector<std::string>;

bool is_of_google(const Table& table) {
  return table.has("real_time") && table.has("name") && table.at("name").names_a_result;
}

/// "build" of "build (2)", as a later result of one name is labelled.
std::string without_number(std::string_view label) {
  const std::size_t start = label.rfind(" (");
  const bool is_numbered = start != std::string_view::npos && label.ends_with(')') &&
                           parse_number(label.substr(start + 2, label.size() - start - 3));
  return std::string(is_numbered ? label.substr(0, start) : label);
}

/// To that release "W=10" was more of a benchmark's name, and "iterations:9" never an argument.
benchmarks::Cells cells_in_name(std::string_view name) {
  static const std::set<std::string> settings{"iterations",      "repeats",   "min_time",
                                              "min_warmup_time", "real_time", "process_time",
                                              "manual_time"};
  const Labels parts = split(without_number(name), '/');
  benchmarks::Cells cells;
  std::string benchmark = parts[0];
  std::size_t position = 0;
  for (const std::string& part : std::span(parts).subspan(1)) {
    const std::size_t colon = part.rfind(':');
    const bool is_named = colon != std::string::npos;
    const std::string value = part.substr(is_named ? colon + 1 : 0);
    if (settings.contains(part.substr(0, colon))) {
      continue;
    }
    if (parse_number(value)) {
      ++position;
      cells[is_named ? part.substr(0, colon) : fmt::format("arg{}", position)] = value;
    } else {
      benchmark.append("/").append(part);
    }
  }
  cells["benchmark"] = benchmark;
  return cells;
}

/// Gives a column the cells that `earlier` makes of each row and its cell, if any of them differs.
template <typename Earlier>
void respell(Table& table, const std::string& name, const Earlier& earlier) {
  const Column* today = table.has(name) ? &table.at(name) : nullptr;
  Column column = today != nullptr ? *today : Column{.name = name};
  column.cells = {};
  column.values.reset();
  bool differs = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string cell(today != nullptr ? today->cells[row] : "");
    column.cells.push_back(earlier(row, cell));
    differs = differs || column.cells[row] != cell;
  }
  if (differs) {
    column.classify();
    table.put(std::move(column));
  }
}

/// That release took results of one name for repeats, and an empty value for a missing one.
void restore_labels(Table& table, const std::string& name, const Labels& known) {
  const std::set<std::string> labels(known.begin(), known.end());
  std::string warning;
  respell(table, name, [&](std::size_t row, const std::string& cell) {
    if (labels.contains(cell) || !labels.contains(without_number(cell))) {
      return cell == benchmarks::empty_label && !labels.contains(cell) ? std::string() : cell;
    }
    warning = fmt::format(
        "warning: {}: release 0.1.0 made the fit, and took {} for more runs of {}, so both get "
        "one prediction. Fit again to keep them apart.",
        table.place(row, name), quote(cell), quote(without_number(cell)));
    return without_number(cell);
  });
  if (!warning.empty()) {
    table.notes.push_back(warning);
  }
}

void restore_column(Table& table, const std::string& name, const Labels& known) {
  if (table.has(name) && !table.at(name).names_a_result) {
    return;
  }
  if (is_of_google(table)) {
    respell(table, name, [&](std::size_t row, const std::string& cell) {
      const std::string_view whole = table.column("name")[row];
      const benchmarks::Cells cells = whole.empty() ? benchmarks::Cells() : cells_in_name(whole);
      const std::string_view number = whole.substr(without_number(whole).size());
      return cells.contains(name) ? cells.at(name) + std::string(name == "benchmark" ? number : "")
                                  : cell;
    });
  }
  restore_labels(table, name, known);
}

/// Only Google Benchmark's CSV has `time_unit`. That release left its times as they were written.
void check_times(Table& table, const std::string& name, bool is_needed) {
  static const std::set<std::string> converted{"real_time", "cpu_time", "time_unit"};
  if (!is_of_google(table) || !table.has("time_unit") || !converted.contains(lower_case(name))) {
    return;
  }
  const std::string cause = fmt::format(
      "{}, column {}: release 0.1.0 made the fit, and left the times of Google Benchmark's CSV in "
      "the file's own unit, but they are now read in seconds",
      printable(table.origin()), quote(name));
  if (is_needed) {
    throw UserError(cause + ". Fit again.");
  }
  table.notes.push_back(fmt::format(
      "warning: {}. Predictions are in the unit that was fitted; fit again to have seconds.",
      cause));
}

}  // namespace

Table as_first_release_read(Table table, const Model& model, const ModelData& training) {
  const Needs needs(model);
  std::map<std::string, Labels> inputs = training.text_columns;
  for (const auto& [name, factor] : training.factors) {
    if (needs.contains(name) && !factor.column.empty()) {
      inputs[factor.column] = factor.levels.labels;
    }
  }
  for (const auto& [name, columns] : training.columns) {
    for (const ColumnData& column : columns) {
      if (needs.contains(name)) {
        inputs.try_emplace(training.source_of(column.column));
      } else if (model.is_response(name)) {
        check_times(table, column.column, false);
      }
    }
  }
  for (const auto& [name, labels] : inputs) {
    check_times(table, name, true);
    restore_column(table, name, labels);
  }
  return table;
}

}  // namespace cenote
