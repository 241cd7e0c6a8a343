#pragma once

#include <optional>

#include "compiler/passes/gaussian/latent_gaussian.h"

namespace cenote::passes {

/// A likelihood as a Gaussian for each row, whose response and sd are new arguments. It is nothing
/// if the likelihood has no linear predictor.
std::optional<LinearLikelihood> with_stand_in(const ir::Program& program, std::size_t position);

/// What warm-up learns those arguments from.
ir::StandIn stand_in_of(const ir::Random& likelihood, const GaussianLikelihood& gaussian);

}  // namespace cenote::passes
