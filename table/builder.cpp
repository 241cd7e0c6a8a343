#include "table/builder.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/decimals.h"

namespace cenote {
namespace {

bool is_blank(const Column& column) {
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (!column.cells[row].empty()) {
      return false;
    }
  }
  return true;
}

}  // namespace

TableBuilder::TableBuilder(std::string origin, const std::vector<std::string>& names,
                           std::string_view unit)
    : origin_(std::move(origin)), places_(Places::in(origin_, unit)) {
  for (const std::string& name : names) {
    columns_.push_back({.name = name, .is_metadata = is_unnamed(name)});
  }
}

void TableBuilder::add_row(std::span<const std::string_view> cells, std::size_t line) {
  ensure(cells.size() == columns_.size(), "a row has a cell for each column");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    columns_[i].cells.push_back(cells[i]);
  }
  places_.lines.push_back(line);
}

Table TableBuilder::finish(const NumberHints& hints) && {
  std::erase_if(columns_,
                [](const Column& column) { return column.name.empty() && is_blank(column); });
  std::vector<std::string> notes = read_numbers(columns_, places_, hints);
  Table table(origin_, std::move(places_));
  table.notes = std::move(notes);
  bool is_past_index = false;
  for (Column& column : columns_) {
    if (column.name.empty() && is_past_index) {
      table.notes.push_back(
          fmt::format("warning: {}: the column after {} has cells but no name, so it is not used",
                      printable(origin_), quote(table.names().back())));
    }
    is_past_index = is_past_index || !is_unnamed(column.name);
    if (column.name.empty() && table.has("")) {
      column.name = fmt::format("Unnamed: {}", table.names().size());
    }
    table.add(std::move(column));
  }
  return table;
}

bool is_unnamed(const std::string& name) { return name.empty() || name.starts_with("Unnamed: "); }

}  // namespace cenote
