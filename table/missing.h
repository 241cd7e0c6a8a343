#pragma once

#include "table/table.h"

namespace cenote {

/// The columns that something reads, by how it reads them. Those that a table lacks are passed
/// over.
struct UsedColumns {
  std::vector<std::string> labels;
  std::vector<std::string> numbers;
  std::vector<std::string> of_blocks;
  std::vector<std::string> with_gaps;  // numbers whose missing cells stay as they are
};

/// Applies the table's policy to the missing cells of these columns, and adds notes that count
/// them. Filling comes first. The remarks of those that are read as numbers become notes too.
Table without_missing(Table table, const UsedColumns& used);

}  // namespace cenote
