#pragma once

#include "cenote/workflow/model_data.h"

/// Blocks that are computed from another, as in `columns z[pair] = pairs(x)`.
namespace cenote {

/// The mean of each column of the source, after its transforms. A block too large is a UserError.
std::vector<double> learn_centres(const Symbol& block, const Numbers& source, std::size_t rows);

std::vector<std::string> derived_labels(const std::vector<ColumnData>& source);

Numbers derived_values(const Numbers& source, const std::vector<double>& centres, std::size_t rows);

/// The columns that are derived from so many.
inline std::size_t derived_width(std::size_t columns) { return (columns * columns - columns) / 2; }

}  // namespace cenote
