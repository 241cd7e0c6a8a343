#include "cenote/report/result_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cenote/support/text.h"

namespace cenote {
namespace {

using Cell = ResultTable::Cell;
using Style = ResultTable::Column::Style;

std::string for_people(const Cell& cell, Style style) {
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return printable(*text);
  }
  const double value = std::get<double>(cell);
  if (std::isnan(value)) {
    return "-";
  }
  if (style == Style::ThreeDecimals && std::abs(value) < 1e6) {
    return fmt::format("{:.3f}", value);
  }
  const bool is_long_whole = std::abs(value) >= 999.95 && std::abs(value) < 1e15;
  return style == Style::Whole || is_long_whole ? fmt::format("{:.0f}", value)
                                                : fmt::format("{:#.4g}", value);
}

std::string render_aligned(const ResultTable& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const ResultTable::Column& column : table.columns) {
    lines[0].push_back(printable(column.name));
  }
  for (const std::vector<Cell>& row : table.rows) {
    lines.emplace_back();
    for (std::size_t j = 0; j < row.size(); ++j) {
      lines.back().push_back(for_people(row[j], table.columns[j].style));
    }
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& line : lines) {
    for (std::size_t j = 0; j < line.size(); ++j) {
      widths[j] = std::max(widths[j], character_count(line[j]));
    }
  }
  std::string text;
  for (auto& line : lines) {
    for (std::size_t j = 0; j < line.size(); ++j) {
      const bool is_number =
          !table.rows.empty() && std::holds_alternative<double>(table.rows[0][j]);
      line[j].insert(is_number ? 0 : line[j].size(), widths[j] - character_count(line[j]), ' ');
    }
    const std::string joined = join(line, "  ");
    text += joined.substr(0, joined.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string csv_cell(const Cell& cell) {
  if (const auto* value = std::get_if<double>(&cell)) {
    return std::isnan(*value) ? "" : fmt::format("{}", *value);
  }
  std::string text = std::get<std::string>(cell);
  // A spreadsheet would run these as formulas; after an apostrophe it shows them.
  if (text.size() > 1 && text.find_first_of("=+-@\t\r") == 0 && !parse_number(text)) {
    text.insert(0, "'");
  }
  const bool needs_quotes =
      text.find_first_of(",;\t\"\r\n") != std::string::npos || trim(text) != text;
  return needs_quotes ? fmt::format("\"{}\"", join(split(text, '"'), "\"\"")) : text;
}

std::string render_csv(const ResultTable& table) {
  std::vector<std::string> cells(table.columns.size());
  std::ranges::transform(table.columns, cells.begin(),
                         [](const auto& column) { return csv_cell(column.name); });
  std::string text = join(cells, ",") + "\n";
  for (const std::vector<Cell>& row : table.rows) {
    std::ranges::transform(row, cells.begin(), csv_cell);
    text += join(cells, ",") + "\n";
  }
  return text;
}

std::string render_json(const ResultTable& table) {
  const auto as_json = [](const auto& value) { return nlohmann::json(value).dump(); };
  std::vector<std::string> objects;
  for (const std::vector<Cell>& row : table.rows) {
    std::vector<std::string> members(row.size());
    for (std::size_t j = 0; j < row.size(); ++j) {
      members[j] = as_json(table.columns[j].name) + ": " + std::visit(as_json, row[j]);
    }
    objects.push_back(fmt::format("\n  {{{}}}", join(members, ", ")));
  }
  return fmt::format("[{}\n]\n", join(objects, ","));
}

}  // namespace

std::string render(const ResultTable& table, TableFormat format) {
  if (format == TableFormat::Aligned) {
    return render_aligned(table);
  }
  return format == TableFormat::Csv ? render_csv(table) : render_json(table);
}

}  // namespace cenote
