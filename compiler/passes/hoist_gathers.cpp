#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// A gather of a whole vector, with fewer elements than the gather has.
bool repeats_every_element(Expr node) {
  return node->op == ir::Op::Gather && node->operands[0]->axes.size() == 1 &&
         node->maps[0].table != nullptr && node->maps[0].table->is_onto &&
         size_of(node->operands[0]->axes) < size_of(node->axes);
}

Expr hoist(Expr node, const ir::Exprs& operands) {
  if (!node->is_elementwise() || node->op == ir::Op::Broadcast) {
    return rebuild(node, operands);
  }
  ir::IndexMaps maps;
  ir::Exprs arrays;
  for (const Expr operand : operands) {
    const bool is_scalar = operand->axes.empty();
    if (!is_scalar &&
        (!repeats_every_element(operand) || (!maps.empty() && maps != operand->maps))) {
      return rebuild(node, operands);
    }
    if (!is_scalar) {
      maps = operand->maps;
    }
    arrays.push_back(is_scalar ? operand : operand->operands[0]);
  }
  return gather(rebuild(node, arrays), maps);
}

}  // namespace

Expr hoist_gathers(Expr root) { return ir::rewrite({root}, hoist)[0]; }

}  // namespace cenote::passes
