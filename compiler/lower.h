#pragma once

#include "compiler/check/model.h"
#include "compiler/dataset.h"
#include "compiler/ir/program.h"

namespace cenote {

/// The model as written, in the IR, with its joint priors whole.
ir::Program lower(const Model& model, const Dataset& data);

}  // namespace cenote
