#pragma once

#include "cenote/table/builder.h"

namespace cenote {

/// Gives each column of one file its kind, and its values if it has none. A column's decimal mark
/// is the one that its own cells show, or else the one that the other columns show; where 1,234
/// could be either, the column gets a doubt. Returns notes of what was assumed.
std::vector<std::string> read_numbers(std::vector<Column>& columns, const Places& places,
                                      const NumberHints& hints);

}  // namespace cenote
