#pragma once

#include <string>
#include <string_view>

#include "table/table.h"

namespace cenote {

/// How a file is written. What is left open is found from the file.
struct Dialect {
  std::optional<char> separator;
  std::optional<char> decimal;
  std::optional<std::size_t> header_line;
  std::string encoding;

  void validate() const;
};

/// One character, or the word "tab".
char read_separator(std::string_view text);
/// "." or ",".
char read_decimal_mark(std::string_view text);

/// Reads a header and at least one row from UTF-8 text. Cells may be quoted. Padding, blank lines,
/// comments and a title are passed over.
Table parse_csv(std::string_view text, const std::string& origin, const Dialect& dialect = {});

}  // namespace cenote
