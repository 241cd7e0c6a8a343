#pragma once

#include "compiler/ir/program.h"

/// The matrices of a Gaussian process. Each is an array whose last two axes are the inputs, twice;
/// any axes before those number several matrices.
namespace cenote::ir {

/// The cost of a factor is cubic in them, and each chain holds several square matrices.
inline constexpr std::size_t most_inputs_of_a_factor = 4000;

/// Of each two inputs, with the nugget. `points` has the coordinates, just before the inputs.
Expr correlations(Expr points, const Random::Process& process);

/// The lower factor, or NaN if the matrix is not positive definite. Too many inputs are a
/// UserError.
Expr cholesky(Expr matrix, const Random::Process& process);

/// A matrix times a vector along the inputs.
Expr times_vector(Expr matrix, Expr vector, const Random::Process& process);

/// The process with a location of 0 and a scale of 1. Where `is_known`, which holds for some
/// leading inputs, `given` are its values. Elsewhere they are standard normal variates, from which
/// its values are drawn given those.
Expr completed_process(Expr correlation, Expr given, Expr is_known, const Random::Process& process);

/// Of the known values, summed over all axes.
Expr log_density_of_process(Expr correlation, Expr given, Expr is_known,
                            const Random::Process& process);

/// New ones in each call.
Expr standard_normals(Graph& graph, const Axes& axes);

}  // namespace cenote::ir
