#pragma once

#include "compiler/ir/program.h"

/// Statements whose elements depend on one another, as statements whose elements do not. Each
/// function takes the statement as written, and adds what stands for it to the program's priors.
namespace cenote::lowering {

/// Gamma variates, divided by their sum along `axis`. Stored draws have a sum of 1 already, so they
/// serve as those variates.
ir::Expr add_dirichlet(ir::Program& program, ir::Random written, ir::Axis axis,
                       bool has_stored_draws);

/// From partial correlations, which are independent beta variates (Lewandowski, Kurowicka and Joe).
ir::Expr add_lkj(ir::Program& program, const ir::Random& written);

/// The same where the matrix is given, and only its density matters.
ir::Expr add_given_lkj(ir::Program& program, ir::Random written);

/// One normal for each position along the matrix's first axis, given those before it.
ir::Exprs add_correlated(ir::Program& program, const ir::Random& written, ir::Expr correlation,
                         const std::vector<std::string>& labels);

}  // namespace cenote::lowering
