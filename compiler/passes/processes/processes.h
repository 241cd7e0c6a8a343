#pragma once

#include <set>

#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/processes/dense_design.h"

namespace cenote::passes {

/// Leaves no Gaussian process in the program. Under a normal or lognormal likelihood they are
/// integrated out, with the effects beside them, where that pays. Any other becomes the Cholesky
/// factor of its correlations times standard normal effects, which later rewrites may take.
ir::Program solve_processes(ir::Program program, const std::set<std::string>& disabled);

/// math/process: one likelihood, with the rows' covariance from its processes. Those have a
/// location of 0 and a scale of 1, and run over their distinct inputs. With the program's
/// shortcuts, it approximates a long table.
Solver solve_by_covariance;

/// math/dense_whitening.h: one likelihood, and effects that all its rows read through designs that
/// vary, as those of a whitened process are; or under noise that differs in every row.
Solver solve_densely;

/// Of a gradient through that factor, in multiplications of other code; infinite if it cannot take
/// these effects.
double cost_of_dense_factor(const LatentGaussian& latent);

/// Replaces the effects by the same function of `variates`, which are standard normal if the
/// likelihood is its stand-in. Their priors must be out of the program.
ir::Program whiten_densely(ir::Program program, const DenseDesign& design,
                           const ir::Exprs& variates);

}  // namespace cenote::passes
