#pragma once

#include "table/table.h"

/// A column of text as columns of 0 and 1: one for each label but the first, which is the baseline.
namespace cenote {

/// Each such column's labels.
using TextColumns = std::map<std::string, std::vector<std::string>>;

/// "preset=slow", for each label but the first.
std::vector<std::string> indicator_names(const std::string& column,
                                         const std::vector<std::string>& labels);

/// Adds them to the table, under `names` if there are any. A cell that is none of the labels is a
/// UserError.
void add_indicators(Table& table, const std::string& column, const std::vector<std::string>& labels,
                    std::vector<std::string> names = {});

}  // namespace cenote
