#pragma once

#include "workflow/model_data.h"

namespace cenote {

/// An option's way from its least to its greatest value.
struct OptionChange {
  std::string column;
  double least = 0;
  double greatest = 0;
  /// The columns that are never on with it, and so are off at both ends, with their least values.
  std::map<std::string, double> siblings;
  std::string baseline;  // what is on where it and its siblings are off
};

/// The siblings of a label are the other labels of its text column, or of the group whose default
/// `drop_redundant` removed.
std::vector<OptionChange> changes_of(const ModelData& data,
                                     const std::vector<const ColumnData*>& columns);

/// Adds as siblings the columns that no row has on together, where that is no accident.
void add_exclusive_siblings(const ModelData& data, const std::vector<const ColumnData*>& columns,
                            std::vector<OptionChange>& changes);

}  // namespace cenote
