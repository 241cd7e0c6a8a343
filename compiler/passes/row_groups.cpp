#include "compiler/passes/row_groups.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "support/partition.h"

namespace cenote::passes {

using ir::Expr;
using ir::Op;

std::optional<RowKeys> row_keys(const ir::Exprs& roots, ir::Axis row) {
  const auto passes_through = [&](Expr node) {
    return has(node->axes, row) &&
           (node->is_elementwise() || (node->op == Op::Reduce && node->maps.empty()));
  };
  RowKeys keys;
  for (const Expr node : ir::reachable(roots, passes_through)) {
    if (!has(node->axes, row) || passes_through(node)) {
      continue;
    }
    if (node->op == Op::Data) {
      keys.columns.push_back(node);
      continue;
    }
    if (node->op != Op::Gather || has(node->operands[0]->axes, row)) {
      return std::nullopt;
    }
    for (const ir::IndexMap& map : node->maps) {
      if (map.source == row && std::ranges::find(keys.factors, map) == keys.factors.end()) {
        keys.factors.push_back(map);
      }
    }
  }
  return keys;
}

Indices RowGroups::groups_by_row() const {
  Indices groups(row().extent);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i] = static_cast<std::int32_t>(group_of_row.at(i));
  }
  return groups;
}

bool RowGroups::keeps_constant(Expr expr) const {
  const std::optional<RowKeys> keys = row_keys({expr}, row());
  if (!keys || !keys->columns.empty()) {
    return false;
  }
  return std::ranges::all_of(keys->factors, [&](const ir::IndexMap& factor) {
    for (std::size_t i = 0; i < row().extent; ++i) {
      if (factor.at(i) != factor.at(first_row.at(group_of_row.at(i)))) {
        return false;
      }
    }
    return true;
  });
}

Expr RowGroups::per_group(Expr expr) const { return reindex(expr, first_row); }

RowGroups groups_of_factor(ir::Graph& graph, const ir::IndexMap& factor) {
  Indices first_row(factor.target.extent);
  for (std::size_t i = factor.source.extent; i-- > 0;) {
    first_row[factor.at(i)] = static_cast<std::int32_t>(i);
  }
  return {factor, graph.index_map(factor.source, factor.target, std::move(first_row))};
}

RowGroups groups_of_keys(ir::Graph& graph, ir::Axis row, const RowKeys& keys) {
  struct Column {
    const Numbers* values;
    std::size_t stride;
    std::size_t offset;
  };
  std::vector<Column> columns;
  for (const Expr data : keys.columns) {
    const std::size_t width = data->data->size() / row.extent;
    for (std::size_t offset = 0; offset < width; ++offset) {
      columns.push_back({data->data.get(), width, offset});
    }
  }
  const auto cell = [&](std::size_t i, std::size_t key) {
    if (key >= columns.size()) {
      return static_cast<double>(keys.factors[key - columns.size()].at(i));
    }
    return (*columns[key].values)[i * columns[key].stride + columns[key].offset];
  };
  Partition partition = partition_rows(row.extent, columns.size() + keys.factors.size(), cell);
  const ir::Axis group = graph.add_axis("group", partition.first_row.size(), ir::Axis::Rank::Row);
  return {graph.index_map(group, row, std::move(partition.class_of_row)),
          graph.index_map(row, group, std::move(partition.first_row))};
}

RowGroups groups_before(ir::Graph& graph, ir::Axis row, const ir::IndexMaps& factors,
                        const ir::Axes& inner) {
  if (factors.size() == 1 && (factors[0].table == nullptr || factors[0].table->is_onto) &&
      (inner.empty() || factors[0].target < inner[0])) {
    return groups_of_factor(graph, factors[0]);
  }
  return groups_of_keys(graph, row, {factors});
}

}  // namespace cenote::passes
