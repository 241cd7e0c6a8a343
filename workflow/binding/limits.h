#pragma once

#include "workflow/model_data.h"

/// Columns of bounds and censoring limits, in which `Inf` and `-Inf` say that a row has none.
namespace cenote {

/// Whether the model reads this column only as a bound or a limit, and does not transform it.
bool is_limit(const Model& model, const Symbol& column);

/// The table, in which this column's infinities count as numbers.
Table with_infinities(Table table, const std::string& column);
/// The same for each column that a fit reads as a limit.
Table with_infinities(Table table, const Model& model, const ModelData& training);

}  // namespace cenote
