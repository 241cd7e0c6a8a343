#pragma once

#include "compiler/ir/program.h"

namespace cenote::lowering {

/// Requires that no term reads a cell which the table lacks, directly or through definitions. An
/// element of a saved definition that reads one becomes NaN.
ir::Program guard_absent_cells(ir::Program program);

}  // namespace cenote::lowering
