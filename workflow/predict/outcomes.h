#pragma once

#include "compiler/ir/program.h"

namespace cenote {

/// Every measurement of a row has its own value of a discrete parameter such as `z[row]`, so an
/// expected value is a sum over those. For each combination of their values in turn, this gives the
/// expressions under it, and then its probability. Without any such parameter it gives them once,
/// and no probability.
ir::Exprs under_each_outcome(const ir::Program& program, const ir::Exprs& expressions);

}  // namespace cenote
