#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/partition.h"
#include "table/table.h"

/// New tables from old ones. Each row remembers the line that it came from.
namespace cenote {

Table select_rows(const Table& table, const std::vector<std::size_t>& rows);

Table without_columns(const Table& table, const std::vector<std::string>& names);

/// Says whether a block is to take this column for labels or for numbers.
void set_text(Table& table, const std::string& name, bool is_text);

/// A cell for each of some columns.
using Assignment = std::map<std::string, std::string>;

/// All rows under the first assignment, then all under the next. Each assigns the same columns,
/// and those that the table lacks are added.
Table under_each(const Table& table, const std::vector<Assignment>& assignments);

/// With a 1, which every transform takes, in each of these columns that it lacks.
Table with_placeholders(const Table& table, const std::vector<std::string>& columns);

/// Rows in classes that have the same text in these columns.
Partition partition_by(const Table& table, const std::vector<std::string>& columns);

}  // namespace cenote
