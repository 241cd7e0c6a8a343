#pragma once

#include "cenote/workflow/fit.h"
#include "cenote/workflow/sampling/checkpoint.h"

namespace cenote {

/// What a run must share with a checkpoint to go on from it.
Checkpoint::Identity identify_run(const CompiledModel& compiled, const Model& model,
                                  const ModelData& data, const FitOptions& options);

}  // namespace cenote
