#pragma once

#include "workflow/model_data.h"

/// The levels of ordered factors, and the cells of columns that have subscripts.
namespace cenote {

struct OrderedLevels {
  Levels levels;
  /// For each level, the text that gives its place. There are none if the rows do.
  std::vector<std::string> keys;
  std::vector<std::string> warnings;
};

/// `levels` are those of `column`, as the table sorts them.
OrderedLevels in_order(const Symbol& factor, const Levels& levels, const Table& table,
                       const std::string& column);

/// After a number comes only a larger one, and after a text any that sorts later.
bool is_later_key(const std::string& key, const std::string& than);

/// Throws at the first row whose value differs from that of an earlier row with the same
/// subscripts. The table's rows are the last of the data's.
void require_one_value_a_cell(const Symbol& symbol, const ModelData& data, const Table& table);

}  // namespace cenote
