#pragma once

#include "compiler/lower/gaps.h"
#include "compiler/lower/laws.h"

namespace cenote::lowering {

/// Adds the model's likelihoods to the program, with all that they require of the data.
void add_likelihoods(const Model& model, const Dataset& data, Expressions& expressions,
                     ir::Program& program, const std::map<std::string, Imputation>& imputations);

}  // namespace cenote::lowering
