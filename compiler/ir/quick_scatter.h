#pragma once

#include "compiler/ir/graph.h"

namespace cenote::ir {

/// As `scatter`. Where rows come level by level, each addition would wait for the one before, so
/// neighbouring rows then add to different copies of the sums.
Expr scatter_without_waiting(Expr a, const Axes& summed, IndexMaps maps);

}  // namespace cenote::ir
