#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/ir/graph.h"

namespace cenote::codegen {

/// More than usual models have in a loop, and few enough for LLVM to be quick.
inline constexpr std::size_t nodes_compiled_together = 400;

/// What is to be compiled under one name.
struct Function {
  std::string name;
  ir::Exprs results;    // from `ir::broadcast`
  bool is_hot = false;  // it runs often enough to repay a slower compilation
};

/// One nest of loops, or one call of a primitive.
struct Kernel {
  ir::Axes domain;
  /// Computed here, operands first. Leaves and gathers are read where they are used.
  ir::Exprs nodes;
};

/// The nodes of one stage that some results need, as one function of machine code.
struct Procedure {
  std::string name;
  bool is_hot = false;
  std::vector<Kernel> kernels;
  ir::ExprSet stored;  // the nodes that are written to memory
};

/// The procedure for the stage `Prepare` of all functions.
inline constexpr const char* prepare_name = "prepare";
/// The procedure for the stage `Sweep` of one function. It exists only if that stage has work.
inline std::string sweep_name(const std::string& function) { return function + ".sweep"; }

/// What runs in which loop, and where each array lives. A node that varies lives in a chain's
/// own memory, and any other in the prepared memory that all chains share.
struct Plan {
  std::vector<Procedure> procedures;
  std::unordered_map<ir::Expr, std::size_t> offsets;
  std::size_t prepared_size = 0;
  std::size_t own_size = 0;
};

/// `inputs` get a place even if nothing reads them.
Plan make_plan(const std::vector<Function>& functions, const ir::Exprs& inputs);

}  // namespace cenote::codegen
