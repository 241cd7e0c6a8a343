#pragma once

#include <set>

#include "compiler/passes/gaussian/solver.h"

namespace cenote::passes {

/// Leaves no Gaussian process in the program. Under a normal or lognormal likelihood they are
/// integrated out, with the effects beside them, where that pays. Any other becomes the Cholesky
/// factor of its correlations times standard normal effects, which later rewrites may take.
ir::Program solve_processes(ir::Program program, const std::set<std::string>& disabled);

/// math/dense_regression.h: one likelihood, with the rows' covariance from its processes. Those
/// have a location of 0 and a scale of 1, and run over their distinct inputs.
Solver solve_densely;

}  // namespace cenote::passes
