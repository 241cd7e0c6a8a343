#pragma once

#include "compiler/compiled_model.h"
#include "workflow/fit_options.h"
#include "workflow/fit_result.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Fits a normal to a density that was compiled for variational inference, and fills the
/// posterior's one chain with independent draws from it. Its record has an approximation already.
FitResult approximate(const ModelDensity& density, const FitOptions& options,
                      SpooledPosterior& posterior);

}  // namespace cenote
