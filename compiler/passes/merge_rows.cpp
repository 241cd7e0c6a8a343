#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/row_groups.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// Merging has a price, a weight for each row and a copy of the data.
constexpr double largest_share_of_rows = 0.8;

/// Copies gathered data once, in `prepare`, so that the loop reads them in order.
Expr with_data_in_place(Expr expr) {
  return ir::rewrite({expr}, [](Expr node, const ir::Exprs& operands) {
    const Expr rebuilt = rebuild(node, operands);
    return rebuilt->op == ir::Op::Gather && !rebuilt->varies() ? broadcast(rebuilt, rebuilt->axes)
                                                               : rebuilt;
  })[0];
}

/// Rows need to agree only in what the varying parts read: a count that multiplies one just adds
/// to its weight.
bool merge(ir::Program& program, const ir::Random& likelihood) {
  const ir::Axis row = likelihood.axes[0];
  const std::vector<Product> pieces = split_sum(likelihood.log_density());
  ir::Exprs varying;
  for (const Product& piece : pieces) {
    varying.push_back(piece.varying);
  }
  const std::optional<RowKeys> keys = row_keys(varying, row);
  const std::optional<RowGroups> groups =
      keys ? std::optional(groups_of_keys(*program.graph, row, *keys)) : std::nullopt;
  if (!groups || groups->axis().extent > largest_share_of_rows * row.extent) {
    program.notes.push_back(
        {rewrite::merge, false, fmt::format("few rows of {} are alike", likelihood.name)});
    return false;
  }
  Expr merged = program.graph->literal(0);
  for (const Product& piece : pieces) {
    merged = merged + scatter(piece.fixed, {row}, {groups->group_of_row}) *
                          with_data_in_place(groups->per_group(piece.varying));
  }
  program.terms.push_back(sum({groups->axis()}, merged));
  program.notes.push_back({rewrite::merge, true,
                           fmt::format("the {} rows of {} are {} with weights", row.extent,
                                       likelihood.name, groups->axis().extent)});
  return true;
}

}  // namespace

ir::Program merge_rows(ir::Program program) {
  std::erase_if(program.likelihoods,
                [&](const ir::Random& likelihood) { return merge(program, likelihood); });
  return program;
}

}  // namespace cenote::passes
