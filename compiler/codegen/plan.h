#pragma once

#include <unordered_map>
#include <vector>

#include "compiler/ir/graph.h"

namespace cenote::codegen {

/// More than usual models have in a loop, and few enough for LLVM to be quick.
inline constexpr std::size_t nodes_compiled_together = 400;

/// One nest of loops, or one call of a primitive.
struct Kernel {
  ir::Axes domain;
  ir::Exprs
      nodes;  // computed here, operands first; leaves and gathers are read where they are used
};

struct Procedure {
  std::vector<Kernel> kernels;
  ir::ExprSet stored;  // the nodes that are written to memory
};

/// What runs in which loop, and where each array lives. A node that varies lives in a chain's
/// own memory, and any other in the prepared memory that all chains share.
struct Plan {
  Procedure prepare;
  std::vector<Procedure> functions;
  std::unordered_map<ir::Expr, std::size_t> offsets;
  std::size_t prepared_size = 0;
  std::size_t own_size = 0;
};

/// `functions` lists each function's results. `inputs` get a place even if nothing reads them.
Plan make_plan(const std::vector<ir::Exprs>& functions, const ir::Exprs& inputs);

}  // namespace cenote::codegen
