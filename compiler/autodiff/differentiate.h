#pragma once

#include "compiler/ir/node.h"

namespace cenote::ir {

/// The derivatives of a scalar with respect to each of `arguments`, by reverse mode. They are
/// ordinary expressions, so running them needs no tape.
Exprs differentiate(Expr scalar, const Exprs& arguments);

}  // namespace cenote::ir
