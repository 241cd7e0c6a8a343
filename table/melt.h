#pragma once

#include "table/table.h"

/// Wide tables, which have a column of measurements for each workload.
namespace cenote {

struct Melting {
  /// Names, or patterns with `*`. With none, a table stays as it is.
  std::vector<std::string> columns;
  /// The new column with their names and the one with their cells; by default `setting` and `y`.
  std::vector<std::string> into;
};

/// All rows with the cell of the first of those columns, then all with that of the next.
Table melt(Table wide, const Melting& melting);

/// For an error about two columns that a table lacks: a line with the flags that would make them,
/// if it looks wide.
std::string advise_melting(const Table& table, const std::string& labels,
                           const std::string& values);

}  // namespace cenote
