#pragma once

#include "compiler/ir/sides.h"

namespace cenote::passes {

/// Some elements of a statement, as rows.
class Selection {
 public:
  /// Those for which `is_chosen`, which the data decide, is not 0.
  Selection(const ir::Axes& axes, ir::Expr is_chosen);

  bool is_empty() const { return row_.extent == 0; }
  /// An expression over the statement's axes, for each row.
  ir::Expr operator()(ir::Expr expr);
  /// One side of the statement, over these rows.
  ir::Random operator()(const ir::Random& statement, const ir::Side& side);

 private:
  void choose(ir::Graph& graph, const ir::Axes& axes, const Indices& elements);
  ir::Expr reindexed(ir::Expr expr) const;
  ir::Expr copy_of_rows(ir::Expr gathered);

  ir::Axis row_;
  ir::IndexMaps maps_;  // none if these are the statement's own rows
  ir::ExprMap copies_;
};

}  // namespace cenote::passes
