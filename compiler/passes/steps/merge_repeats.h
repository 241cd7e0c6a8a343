#pragma once

#include "compiler/passes/gaussian/latent_gaussian.h"

namespace cenote::passes {

/// The same likelihood but for a constant, with one row for all that have the same mean and scale.
/// Its response is their weighted average, and its Jacobian has their spread about that. It is left
/// as it is unless that saves a quarter of the rows.
LinearLikelihood with_repeats_merged(LinearLikelihood likelihood);

}  // namespace cenote::passes
