#pragma once

#include "workflow/model_data.h"

/// Warnings of new rows that are unlike any that a fit has seen. `rows` was matched from `table`.
namespace cenote {

/// One for each column that `drop_redundant` removed and that says something new in some row.
std::vector<std::string> find_broken_dependencies(const ModelData& training, const ModelData& rows,
                                                  const Table& table);

/// If a value is outside the training range by more than half its width.
std::optional<std::string> find_far_value(const ColumnData& training, const ColumnData& given,
                                          const Table& table);

}  // namespace cenote
