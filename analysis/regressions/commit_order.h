#pragma once

#include "table/table.h"

namespace cenote {

/// The rows of a history, commit by commit from the oldest. The table has the columns `commit` and
/// `benchmark`. Commits are in the order of the earliest `date` of each, and else, or where that is
/// empty, in the order in which each benchmark's rows have them.
std::vector<std::size_t> rows_in_order(const Table& history, const std::string& date,
                                       std::vector<std::string>& notes);

}  // namespace cenote
