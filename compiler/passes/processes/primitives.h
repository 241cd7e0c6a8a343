#pragma once

#include "compiler/ir/graph.h"
#include "math/process/layout.h"

/// Calls of math/process. The operands are those of the layout.
namespace cenote::passes {

/// With several layouts it is an estimate from the one that `part` numbers, in a circle.
ir::Expr log_marginal_of_processes(std::vector<math::process::Layout> parts, ir::Exprs operands,
                                   ir::Expr part);

/// `results` are the axes of one draw of each. Unless it is empty, `batch` numbers the draws.
ir::Exprs draw_processes(math::process::Layout layout, bool is_inducing, const ir::Exprs& operands,
                         std::vector<ir::Axes> results, const ir::Axes& batch);

}  // namespace cenote::passes
