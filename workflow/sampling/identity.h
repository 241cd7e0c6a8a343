#pragma once

#include "workflow/fit.h"
#include "workflow/storage/checkpoint.h"

namespace cenote {

/// What a run must share with a checkpoint to go on from it.
Checkpoint::Identity identify_run(const CompiledModel& compiled, const Model& model,
                                  const ModelData& data, const FitOptions& options);

bool is_of_model(const Checkpoint::Identity& stored, const Model& model);
bool leaves_out_pairs(const Checkpoint::Identity& stored);

}  // namespace cenote
