#pragma once

#include <filesystem>

#include "table/csv.h"
#include "table/melt.h"

namespace cenote {

/// The bytes of a file: CSV or a benchmark's results, in an encoding that `decode_text` knows.
Table parse_table(std::string bytes, const std::string& origin, const Dialect& dialect = {});

/// The same from a file, which may be gzipped; "-" is the standard input.
Table read_table(const std::filesystem::path& path, const Dialect& dialect = {});

struct TableOptions {
  /// Columns whose cells are labels, even if they are numbers.
  std::vector<std::string> categorical;
  MissingPolicy missing;
  /// The columns by which a second table is joined.
  std::vector<std::string> keys;
  /// Columns whose cells are amounts to a block, though they have units.
  std::vector<std::string> numeric;
  Melting melting;
};

/// Stacks the parts, melts them, and joins `other` to them if there is one.
Table assemble(std::vector<Table> parts, const Table* other, const TableOptions& options);

}  // namespace cenote
