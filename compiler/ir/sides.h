#pragma once

#include "compiler/ir/program.h"

namespace cenote::ir {

/// What a statement says on one side of `else`.
struct Side {
  const Distribution* distribution;
  Exprs arguments;
  Expr holds;  // 1 or 0
};

/// Gives the statement both sides; it goes by where the second holds. Elsewhere a side's arguments
/// are valid numbers, and read nothing.
void set_sides(Random& statement, const Side& first, const Side& second);

/// Those that `set_sides` was given, each with any censoring; or else the statement's only one.
std::vector<Side> sides_of(const Random& statement);

/// `array` at the level `lag` before each along `time`; at the first level where there is none.
Expr lagged(Expr array, Axis time, std::size_t lag);

/// For each axis of an array, the position along it of some elements, which `source` numbers.
IndexMaps positions_of(Graph& graph, const Axes& array, Axis source, const Indices& elements);

/// 0, 1, 2 and so on.
Expr positions_along(Graph& graph, Axis axis);

}  // namespace cenote::ir
