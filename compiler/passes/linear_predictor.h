#pragma once

#include "compiler/ir/program.h"

namespace cenote::passes {

/// The expression through which a likelihood may read effects linearly: an argument that may be any
/// number, or what stands under an inverse link. It is nothing if there is none.
ir::Expr linear_predictor_of(const ir::Random& likelihood);

/// Writes a product such as hours * exp(u) * rate as hours * exp(u + log(rate)), so that one
/// predictor has all that is sampled. Anything else stays as it is.
ir::Expr under_one_exponential(ir::Expr mean);

}  // namespace cenote::passes
