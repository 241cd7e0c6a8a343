#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/graph.h"

namespace cenote::passes {

/// All that makes some expressions differ from row to row.
struct RowKeys {
  ir::IndexMaps factors;
  ir::Exprs columns;
};

/// Nothing if a row has a value of its own, such as a parameter.
std::optional<RowKeys> row_keys(const ir::Exprs& roots, ir::Axis row);

/// Rows in groups, none of them empty.
struct RowGroups {
  ir::IndexMap group_of_row;
  ir::IndexMap first_row;

  ir::Axis axis() const { return group_of_row.target; }
  ir::Axis row() const { return group_of_row.source; }
  Indices groups_by_row() const;

  /// Whether an expression has one value in each group, whatever the columns hold.
  bool keeps_constant(ir::Expr expr) const;
  /// Such an expression, once for each group.
  ir::Expr per_group(ir::Expr expr) const;
};

/// The levels of a factor, on its own axis.
RowGroups groups_of_factor(ir::Graph& graph, const ir::IndexMap& factor);

/// Rows that agree in every key, on a new axis.
RowGroups groups_of_keys(ir::Graph& graph, ir::Axis row, const RowKeys& keys);

/// Rows that agree in some factors, on an axis that comes before the `inner` ones, as kernels need.
/// That is a single factor's own axis, where it can be.
RowGroups groups_before(ir::Graph& graph, ir::Axis row, const ir::IndexMaps& factors,
                        const ir::Axes& inner);

}  // namespace cenote::passes
