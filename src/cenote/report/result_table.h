#pragma once

#include <string>
#include <variant>
#include <vector>

namespace cenote {

/// A table of results, ready to print for people or for programs.
struct ResultTable {
  struct Column {
    std::string name;
    /// How its numbers look in an aligned table; the other formats keep every digit.
    enum class Style { Significant, Whole, ThreeDecimals } style = Style::Significant;
  };
  using Cell = std::variant<std::string, double>;  // NaN for a number that has no meaning

  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
};

enum class TableFormat { Aligned, Csv, Json };

/// Text stays text: it cannot drive a terminal when aligned, nor be a spreadsheet's formula in CSV.
std::string render(const ResultTable& table, TableFormat format);

}  // namespace cenote
