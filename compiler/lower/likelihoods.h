#pragma once

#include "compiler/lower/laws.h"

namespace cenote::lowering {

/// Adds the model's likelihoods to the program, with all that they require of the data.
void add_likelihoods(const Model& model, const Dataset& data, Expressions& expressions,
                     ir::Program& program);

}  // namespace cenote::lowering
