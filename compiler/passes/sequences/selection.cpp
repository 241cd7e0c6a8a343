#include "compiler/passes/sequences/selection.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/ir/layout.h"

namespace cenote::passes {

using ir::Expr;

Selection::Selection(const ir::Axes& axes, Expr is_chosen) {
  Indices elements(size_of(axes));
  std::iota(elements.begin(), elements.end(), 0);
  if (elements.empty()) {
    return;
  }
  choose(*is_chosen->graph, axes, elements);
  const std::optional<std::vector<double>> flags = known_values(reindexed(is_chosen));
  ensure(flags.has_value(), "the data decide which terms there are");
  std::erase_if(elements,
                [&](std::int32_t i) { return (*flags)[flags->size() == 1 ? 0 : i] == 0; });
  if (elements.empty()) {
    row_ = {};
  } else if (elements.size() < row_.extent) {
    choose(*is_chosen->graph, axes, elements);
  }
}

void Selection::choose(ir::Graph& graph, const ir::Axes& axes, const Indices& elements) {
  maps_.clear();
  if (axes.size() == 1 && axes[0].rank == ir::Axis::Rank::Row &&
      elements.size() == axes[0].extent) {
    row_ = axes[0];
    return;
  }
  row_ = graph.add_axis("term", elements.size(), ir::Axis::Rank::Row);
  maps_ = positions_of(graph, axes, row_, elements);
}

Expr Selection::reindexed(Expr expr) const {
  for (const ir::IndexMap& map : maps_) {
    expr = reindex(expr, map);
  }
  return expr;
}

/// The rewrites look into columns, as for equal rows or for bits, but not through a gather.
Expr Selection::copy_of_rows(Expr gathered) {
  Expr& copy = copies_[gathered];
  if (!copy) {
    const Expr column = gathered->operands[0];
    const Indices read = elements_read(column->axes, gathered->maps, gathered->axes);
    Numbers values(read.size());
    for (std::size_t i = 0; i < read.size(); ++i) {
      values.set(i, (*column->data)[read[i]]);
    }
    copy = column->graph->data(column->name, gathered->axes,
                               std::make_shared<const Numbers>(std::move(values)));
  }
  return copy;
}

Expr Selection::operator()(Expr expr) {
  return ir::rewrite({reindexed(expr)}, [&](Expr node, const ir::Exprs& operands) {
    const bool is_column = !maps_.empty() && node->op == ir::Op::Gather &&
                           operands[0]->op == ir::Op::Data && has(node->axes, row_) &&
                           operands[0]->axes[0].rank == ir::Axis::Rank::Row;
    return is_column ? copy_of_rows(node) : rebuild(node, operands);
  })[0];
}

ir::Random Selection::operator()(const ir::Random& statement, const ir::Side& side) {
  ir::Random rows{
      statement.name, statement.span, {row_}, (*this)(statement.value), side.distribution};
  for (const Expr argument : side.arguments) {
    rows.arguments.push_back((*this)(argument));
  }
  rows.table_rows = maps_.empty() ? nullptr : maps_[0].table;
  return rows;
}

}  // namespace cenote::passes
