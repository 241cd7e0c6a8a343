#pragma once

#include "runtime/columns/sweep.h"
#include "runtime/modes/climb.h"

namespace cenote {

/// Takes a whole position from anywhere to where the posterior has its mass, so that warm-up can
/// begin. `density` is the one that the model belongs to. Returns the peak of the other parameters
/// there, on which the model is left conditioned.
Peak find_start(Density& density, math::columns::Model& model, ColumnSweep& sweep, Vector& whole,
                Rng& rng);

}  // namespace cenote
