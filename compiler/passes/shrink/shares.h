#pragma once

#include "compiler/ir/program.h"

namespace cenote::passes {

/// In R2D2, a Dirichlet shares a total variance out among the columns. Its shares are gamma
/// variates over their sum, so each sd reads them all. If one parameter sets that total, it can be
/// sampled as a multiple of the sum instead, and each sd then reads its own variate only.
struct Unshared {
  ir::ExprMap values;  // of that parameter
  ir::Expr log_prior;  // its density, which now reads all the variates
};

/// Does that to the block's sds and the parameter's prior, if it can. `other_uses` is all that the
/// density reads outside the program and those sds.
std::optional<Unshared> unshare(ir::Program& program, ir::SweptColumns& block,
                                ir::Exprs other_uses);

}  // namespace cenote::passes
