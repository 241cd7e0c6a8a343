#pragma once

#include <vector>

#include "compiler/ir/graph.h"

namespace cenote::passes {

/// `sum(inner, design * factor * deviation)`.
struct LinearTerm {
  ir::Expr design;     // known to `prepare`
  ir::Expr factor;     // varies, or is the literal 1
  ir::Expr deviation;  // of an effect from its location, written as the effect; or nothing
  ir::Axes inner;

  /// The parameter whose deviation this is, or nothing.
  ir::Expr effect() const {
    return deviation && deviation->op == ir::Op::Gather ? deviation->operands[0] : deviation;
  }
};

/// Terms that add up to `mean`. Each key of `locations` is a parameter, taken as its location plus
/// a deviation. Where `mean` is not linear in one, it remains inside a factor.
std::vector<LinearTerm> expand_linear(ir::Expr mean, ir::Axis row, const ir::ExprMap& locations);

}  // namespace cenote::passes
