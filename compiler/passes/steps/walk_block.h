#pragma once

#include <optional>

#include "compiler/passes/steps/level_evidence.h"

namespace cenote::passes {

/// The block that draws the labels of a walk's steps with its levels integrated out, and then the
/// levels. An effect that is nested in the levels is integrated out with them.
///
/// `steps` is one of the latent likelihoods, and `variates` are its own. Nothing is returned unless
/// each step goes from one level to another, and each other row reads one level at most.
std::optional<ir::SweptBlock> block_of_walk(const SweptEffects& effects, ir::Expr walk,
                                            const LinearLikelihood& steps,
                                            const Variates& variates);

}  // namespace cenote::passes
