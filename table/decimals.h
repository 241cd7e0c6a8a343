#pragma once

#include "table/builder.h"

namespace cenote {

/// Gives each column of one file its kind, and its values if it has none. A column's decimal mark
/// is the one that its own cells show, or else the one that the other columns show; where 1,234
/// could be either, the column gets a doubt. Returns notes of what was assumed.
std::vector<std::string> read_numbers(std::vector<Column>& columns, const Places& places,
                                      const NumberHints& hints);

/// For the columns of several files together. Gives a doubt to each whose mark a file had to
/// guess, if one file with all the rows would be read otherwise.
void check_guessed_marks(std::vector<Column>& columns, const Places& places);

}  // namespace cenote
