#pragma once

#include "table/table.h"

/// One table from several.
namespace cenote {

/// Some rows of a column. Without one, their cells are empty.
struct ColumnPart {
  const Column* column;
  std::size_t rows;
};

/// One part under another; `places` are those of all their rows.
Column concatenate(const std::string& name, const std::vector<ColumnPart>& parts,
                   const Places& places);

/// One under another, by the columns' names, with empty cells where a table lacks a column. The
/// column `file` says where each row is from, and is metadata.
Table stack(const std::vector<Table>& parts);

/// Each row of `table`, with the columns of the one row of `other` that has its keys. A row without
/// one is a UserError, unless the table's policy drops it.
Table join_tables(const Table& table, const Table& other, const std::vector<std::string>& keys);

}  // namespace cenote
