#pragma once

#include "table/csv.h"

namespace cenote {

struct Layout {
  char separator = ',';
  std::size_t header_line = 1;
  bool is_header_commented = false;  // as NumPy writes it
  bool has_title = false;            // something above the header that is no comment
  bool has_short_rows = false;       // which leave out their last cells
};

/// Finds what the dialect leaves open, from the first records. The separator is the one that cuts
/// the most of them into equally many cells, and the header the first that is as wide as they.
Layout find_layout(std::string_view text, const Dialect& dialect);

/// How many of the first records have another number of cells than most.
std::size_t count_odd_records(std::string_view text, char separator, std::size_t first_line);

/// At line feeds; or at carriage returns, if it has none.
std::vector<std::string> split_lines(std::string_view text);

/// Whether it is a line drawn with dashes, or a piece of one.
bool is_rule(std::string_view text);

/// `parse_csv`, once the layout is known.
Table parse_records(std::string_view text, const std::string& origin, const Layout& layout,
                    std::optional<char> decimal);

}  // namespace cenote
