#include "cenote/table/rearrange.h"

#include <algorithm>
#include <unordered_map>

namespace cenote {
namespace {

std::vector<const TextColumn*> columns_of(const Table& table) {
  std::vector<const TextColumn*> columns(table.names().size());
  std::ranges::transform(table.names(), columns.begin(),
                         [&](const std::string& name) { return &table.column(name); });
  return columns;
}

}  // namespace

Table select_rows(const Table& table, const std::vector<std::size_t>& rows) {
  Table selected = table.with_names(table.names());
  const std::vector<const TextColumn*> columns = columns_of(table);
  std::vector<std::string_view> cells(columns.size());
  for (const std::size_t row : rows) {
    std::ranges::transform(columns, cells.begin(),
                           [&](const TextColumn* column) { return (*column)[row]; });
    selected.add_row(cells, table.line(row));
  }
  return selected;
}

Table without_columns(const Table& table, const std::vector<std::string>& names) {
  std::vector<std::string> kept = table.names();
  std::erase_if(kept, [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
  Table narrower = table.with_names(kept);
  std::vector<std::string_view> cells(kept.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::ranges::transform(kept, cells.begin(),
                           [&](const std::string& name) { return table.column(name)[row]; });
    narrower.add_row(cells, table.line(row));
  }
  return narrower;
}

Table under_each(const Table& table, const std::vector<Assignment>& assignments) {
  std::vector<std::string> names = table.names();
  for (const auto& [name, cell] : assignments.at(0)) {
    if (!table.has(name)) {
      names.push_back(name);
    }
  }
  Table repeated = table.with_names(names);
  const std::vector<const TextColumn*> columns = columns_of(table);
  std::vector<std::string_view> cells(names.size());
  for (const Assignment& assignment : assignments) {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      for (std::size_t j = 0; j < names.size(); ++j) {
        const auto given = assignment.find(names[j]);
        cells[j] =
            given != assignment.end() ? std::string_view(given->second) : (*columns.at(j))[row];
      }
      repeated.add_row(cells, table.line(row));
    }
  }
  return repeated;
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
