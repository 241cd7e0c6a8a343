#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "table/table.h"

namespace cenote {

/// A table of results, ready to print for people or for programs.
struct ResultTable {
  struct Column {
    std::string name;
    /// How its numbers look in an aligned table; the other formats keep every digit.
    enum class Style { Significant, Whole, ThreeDecimals } style = Style::Significant;
  };
  using Cell = std::variant<std::string, double, bool>;  // NaN for a number that has no meaning

  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;

  /// A user's table whose columns come first, if any, and its row for each of `rows`.
  const Table* input = nullptr;
  std::vector<std::size_t> input_rows;
};

enum class TableFormat { Aligned, Csv, Json };

using LineWriter = std::function<void(std::string_view)>;

/// Text stays text: it cannot drive a terminal when aligned, nor be a spreadsheet's formula in CSV.
void render(const ResultTable& table, TableFormat format, const LineWriter& write);

}  // namespace cenote
