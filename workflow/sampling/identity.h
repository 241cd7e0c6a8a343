#pragma once

#include "workflow/bound_model.h"
#include "workflow/storage/checkpoint.h"

namespace cenote {

/// What a run must share with a checkpoint to go on from it.
Checkpoint::Run identify_run(const BoundModel& bound, const FitOptions& options);

/// A checkpoint resumes under the plan that wrote it, so this turns off the rewrites that are
/// newer.
FitOptions with_plan_of(const Checkpoint::Identity& stored, const BoundModel& bound,
                        FitOptions options);

bool is_of_model(const Checkpoint::Identity& stored, const Model& model);
bool leaves_out_pairs(const Checkpoint::Identity& stored);

}  // namespace cenote
