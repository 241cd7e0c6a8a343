#pragma once

#include "cenote/table/csv.h"

namespace cenote {

struct Layout {
  char separator = ',';
  std::size_t header_line = 1;
  bool is_header_commented = false;  // as NumPy writes it
  bool has_title = false;            // something above the header that is no comment
};

/// Finds what the dialect leaves open, from the first records. The separator is the one that cuts
/// the most of them into equally many cells, and the header the first that is as wide as they.
Layout find_layout(std::string_view text, const Dialect& dialect);

}  // namespace cenote
