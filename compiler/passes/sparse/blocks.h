#pragma once

#include "compiler/passes/gaussian/latent_gaussian.h"

namespace cenote::passes {

/// Some of the effects, and only the terms that read them.
LatentGaussian restricted_to(const LatentGaussian& latent, const ir::ExprSet& effects);

/// Covers the effects by blocks whose factors have little fill. Effects that all rows share are in
/// every block, and a factor's effects in each that they add little to, such as that of what is
/// nested in it. Gives none if a gradient of some block would take more than `most_operations`.
std::vector<ir::ExprSet> split_into_blocks(const LatentGaussian& latent, double most_operations);

}  // namespace cenote::passes
