#pragma once

#include "workflow/model_data.h"

namespace cenote {

/// New rows for a fit of release 0.1.0, which read benchmarks' files otherwise. The columns that
/// the fit reads get the labels and arguments that it knew them by. Times that were in another unit
/// are a UserError if they are needed, and get a warning if they are predicted.
Table as_first_release_read(Table table, const Model& model, const ModelData& training);

}  // namespace cenote
