#pragma once

#include "workflow/storage/posterior.h"

namespace cenote {

/// The rows that a fit was made from, with the columns that it kept.
Table training_table(const FitRecord& record);

/// The same for other rows, or changed ones.
Table table_of(const Model& model, const ModelData& data);

/// The same for people: text columns have their labels, and not their indicators.
Table table_as_written(const Model& model, const ModelData& data);

}  // namespace cenote
