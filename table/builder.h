#pragma once

#include "table/table.h"

namespace cenote {

/// What is known of how a file writes its numbers.
struct NumberHints {
  std::optional<char> decimal;
  char separator = ',';
};

/// Makes a table from rows of text.
class TableBuilder {
 public:
  /// `unit` is what the origin's rows are called in messages.
  TableBuilder(std::string origin, const std::vector<std::string>& names,
               std::string_view unit = "line");

  Column& column(std::size_t position) { return columns_[position]; }
  std::size_t rows() const { return places_.lines.size(); }

  /// One cell for each column. `line` is where the row starts in its file.
  void add_row(std::span<const std::string_view> cells, std::size_t line);

  /// Reads the numbers, and leaves out the columns with neither a name nor a cell.
  Table finish(const NumberHints& hints = {'.'}) &&;

 private:
  std::string origin_;
  Places places_;
  std::vector<Column> columns_;
};

/// Whether it is what pandas or R call the index that they write.
bool is_unnamed(const std::string& name);

}  // namespace cenote
