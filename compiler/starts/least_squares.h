#pragma once

#include "compiler/passes/passes.h"
#include "compiler/starts/element_evaluator.h"
#include "math/random.h"

namespace cenote {

/// Moves the coordinates in which a likelihood's location is linear to their least-squares fit of
/// the response, whatever their priors say. `evaluate` must read them from `position`.
///
/// Returns the residuals' root mean square; or NaN, with nothing moved, where the location cannot
/// be computed.
double fit_by_least_squares(const ir::Observed& likelihood, ElementEvaluator& evaluate,
                            std::span<double> position, Rng& rng);

}  // namespace cenote
