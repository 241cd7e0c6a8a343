#pragma once

#include "compiler/lower/expressions.h"

namespace cenote::lowering {

/// Makes a normal prior the Gaussian process that the symbol's kernel states.
void make_process(ir::Random& prior, const Symbol& symbol, const Dataset& data,
                  Expressions& expressions);

}  // namespace cenote::lowering
