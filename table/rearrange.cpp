#include "table/rearrange.h"

#include <algorithm>
#include <unordered_map>

namespace cenote {
namespace {

Places selected_places(const Places& places, const std::vector<std::size_t>& rows) {
  Places selected{places.prefixes};
  for (const std::size_t row : rows) {
    selected.lines.push_back(places.lines[row]);
    if (!places.prefix_of_row.empty()) {
      selected.prefix_of_row.push_back(places.prefix_of_row[row]);
    }
  }
  return selected;
}

Column selected_cells(const Column& column, const std::vector<std::size_t>& rows) {
  Column selected{.name = column.name,
                  .is_text = column.is_text,
                  .is_metadata = column.is_metadata,
                  .doubt = column.doubt,
                  .unevenly_padded = column.unevenly_padded,
                  .names_a_result = column.names_a_result,
                  .unit = column.unit,
                  .remark = column.remark};
  for (const std::size_t row : rows) {
    selected.cells.push_back(column.cells[row]);
    if (!column.gaps.empty()) {
      selected.gaps.push_back(column.gaps[row]);
    }
  }
  if (column.values) {
    Numbers& values = selected.values.emplace(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values.set(i, (*column.values)[rows[i]]);
    }
  }
  return selected;
}

}  // namespace

Table select_rows(const Table& table, const std::vector<std::size_t>& rows) {
  Table selected(table.origin(), selected_places(table.places(), rows));
  selected.notes = table.notes;
  selected.missing = table.missing;
  std::map<const Places*, std::shared_ptr<const Places>> joined_places;
  for (const auto& column : table.columns()) {
    Column part = selected_cells(*column, rows);
    if (column->places) {
      std::shared_ptr<const Places>& places = joined_places[column->places.get()];
      part.places = places =
          places ? places : std::make_shared<const Places>(selected_places(*column->places, rows));
    }
    selected.add(std::move(part));
  }
  return selected;
}

Table without_columns(const Table& table, const std::vector<std::string>& names) {
  Table narrower = table.without_any_columns();
  for (const auto& column : table.columns()) {
    const auto finds_it = [&](const std::string& name) {
      return table.has(name) && &table.at(name) == column.get();
    };
    if (std::ranges::none_of(names, finds_it)) {
      narrower.add(column);
    }
  }
  return narrower;
}

void set_text(Table& table, const std::string& name, bool is_text) {
  if (table.at(name).is_text != is_text) {
    Column column = table.at(name);
    column.is_text = is_text;
    table.put(std::move(column));
  }
}

Table under_each(const Table& table, const std::vector<Assignment>& assignments) {
  std::vector<std::size_t> rows(assignments.size() * table.rows());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = i % table.rows();
  }
  Table repeated = select_rows(table, rows);
  for (const auto& [name, first_cell] : assignments.at(0)) {
    Column column{table.has(name) ? table.at(name).name : name};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      column.cells.push_back(assignments[i / table.rows()].at(name));
    }
    column.classify();
    repeated.put(std::move(column));
  }
  return repeated;
}

Table with_placeholders(const Table& table, const std::vector<std::string>& columns) {
  Assignment placeholders;
  for (const std::string& column : columns) {
    if (!table.has(column)) {
      placeholders[column] = "1";
    }
  }
  return placeholders.empty() ? table : under_each(table, {placeholders});
}

Partition partition_by(const Table& table, const std::vector<std::string>& columns) {
  std::vector<Numbers> codes;
  for (const std::string& name : columns) {
    const TextColumn& cells = table.column(name);
    std::unordered_map<std::string_view, double> code_of;
    Numbers& column = codes.emplace_back(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
      column.set(row, code_of.try_emplace(cells[row], code_of.size()).first->second);
    }
  }
  return partition_rows(table.rows(), codes.size(),
                        [&](std::size_t row, std::size_t column) { return codes[column][row]; });
}

}  // namespace cenote
