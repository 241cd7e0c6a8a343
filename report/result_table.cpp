#include "report/result_table.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/text.h"
#include "support/unicode.h"
#include "table/cells.h"

namespace cenote {
namespace {

using Style = ResultTable::Column::Style;

/// The cells of a table and of the input before it. A wide input has a hundred million, so they
/// are read where they are.
class Cells {
 public:
  explicit Cells(const ResultTable& table) : table_(table) {
    if (table.input != nullptr) {
      for (const std::string& name : table.input->names()) {
        columns_.push_back({name});
        input_.push_back(&table.input->column(name));
      }
    }
    columns_.insert(columns_.end(), table.columns.begin(), table.columns.end());
  }

  const std::vector<ResultTable::Column>& columns() const { return columns_; }
  std::size_t rows() const { return table_.rows.size(); }

  /// Null if the cell is text.
  const double* number(std::size_t row, std::size_t column) const {
    return column < input_.size() ? nullptr : std::get_if<double>(&own(row, column));
  }
  std::string_view text(std::size_t row, std::size_t column) const {
    if (column < input_.size()) {
      return (*input_[column])[table_.input_rows[row]];
    }
    if (is_flag(row, column)) {
      return std::get<bool>(own(row, column)) ? "true" : "false";
    }
    return std::get<std::string>(own(row, column));
  }
  bool is_flag(std::size_t row, std::size_t column) const {
    return column >= input_.size() && std::holds_alternative<bool>(own(row, column));
  }

 private:
  const ResultTable::Cell& own(std::size_t row, std::size_t column) const {
    return table_.rows[row][column - input_.size()];
  }

  const ResultTable& table_;
  std::vector<ResultTable::Column> columns_;
  std::vector<const TextColumn*> input_;
};

std::string for_people(const Cells& cells, std::size_t row, std::size_t column) {
  if (cells.number(row, column) == nullptr) {
    return printable(cells.text(row, column));
  }
  const double value = *cells.number(row, column);
  const Style style = cells.columns()[column].style;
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

void render_aligned(const Cells& cells, const LineWriter& write) {
  const auto name = [&](std::size_t j) { return printable(cells.columns()[j].name); };
  std::vector<std::size_t> widths(cells.columns().size());
  std::vector<bool> is_numeric(widths.size(), cells.rows() > 0);
  for (std::size_t j = 0; j < widths.size(); ++j) {
    widths[j] = display_width(name(j));
    for (std::size_t row = 0; row < cells.rows(); ++row) {
      widths[j] = std::max(widths[j], display_width(for_people(cells, row, j)));
      is_numeric[j] = is_numeric[j] && cells.number(row, j) != nullptr;
    }
  }
  const auto write_line = [&](const auto& cell_in) {
    std::string line;
    for (std::size_t j = 0; j < widths.size(); ++j) {
      const std::string cell = cell_in(j);
      const std::size_t padding = widths[j] - display_width(cell);
      const std::size_t before = is_numeric[j] ? padding : 0;
      line.append(before, ' ').append(cell).append(padding - before + 2, ' ');
    }
    line.resize(line.find_last_not_of(' ') + 1);
    write(line + "\n");
  };
  write_line(name);
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    write_line([&](std::size_t j) { return for_people(cells, row, j); });
  }
}

void render_csv(const Cells& cells, const LineWriter& write) {
  std::string line;
  const auto end_line = [&] {
    line.back() = '\n';
    write(line);
    line.clear();
  };
  for (const ResultTable::Column& column : cells.columns()) {
    append_csv_text(line, column.name);
    line += ',';
  }
  end_line();
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    for (std::size_t j = 0; j < cells.columns().size(); ++j) {
      if (const double* value = cells.number(row, j); value == nullptr) {
        append_csv_text(line, cells.text(row, j));
      } else if (!std::isnan(*value)) {
        line += fmt::format("{}", *value);
      }
      line += ',';
    }
    end_line();
  }
}

void render_json(const Cells& cells, const LineWriter& write) {
  std::vector<std::string> keys;
  for (const ResultTable::Column& column : cells.columns()) {
    keys.push_back((keys.empty() ? "" : ", ") + nlohmann::json(column.name).dump() + ": ");
  }
  write("[");
  for (std::size_t row = 0; row < cells.rows(); ++row) {
    std::string line = row == 0 ? "\n  {" : ",\n  {";
    for (std::size_t j = 0; j < keys.size(); ++j) {
      const double* value = cells.number(row, j);
      line += keys[j];
      if (cells.is_flag(row, j)) {
        line += cells.text(row, j);
      } else if (value != nullptr && cells.columns()[j].style == Style::Whole &&
                 std::isfinite(*value)) {
        line += fmt::format("{}", *value);  // a count is 3, not 3.0
      } else {
        line +=
            (value != nullptr ? nlohmann::json(*value) : nlohmann::json(cells.text(row, j))).dump();
      }
    }
    write(line + "}");
  }
  write("\n]\n");
}

}  // namespace

void render(const ResultTable& table, TableFormat format, const LineWriter& write) {
  const Cells cells(table);
  if (format == TableFormat::Aligned) {
    render_aligned(cells, write);
  } else if (format == TableFormat::Csv) {
    render_csv(cells, write);
  } else {
    render_json(cells, write);
  }
}

}  // namespace cenote
