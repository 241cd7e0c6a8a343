#include "compiler/passes/sparse/response_sums.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "support/partition.h"

namespace cenote::passes {
namespace {

using math::sparse::LinearModel;

/// Puts together the rows that agree in every lookup, and makes those lookups by group.
Partition group_lookups(LinearModel::Sums& sums, std::size_t rows) {
  std::vector<Indices*> keys{&sums.weight.by_row, &sums.term.variable.by_row,
                             &sums.term.factor.by_row, &sums.factor_of_response.by_row};
  std::erase_if(keys, [](const Indices* key) { return key->empty(); });
  if (keys.empty()) {
    return {{}, {0}};
  }
  Partition groups = partition_rows(
      rows, keys.size(), [&](std::size_t row, std::size_t key) { return (*keys[key])[row]; });
  for (Indices* key : keys) {
    Indices by_group;
    for (const std::int32_t row : groups.first_row) {
      by_group.push_back((*key)[row]);
    }
    *key = std::move(by_group);
  }
  return groups;
}

/// Where rows come group by group, each addition would wait for the one before. Neighbouring rows
/// then add to different copies of the sums.
ir::Expr sum_by_group(ir::Expr values, ir::Axis row, ir::Axis group, Indices group_of_row) {
  constexpr std::size_t copies = 4;
  ir::Graph& graph = *values->graph;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < row.extent; ++i) {
    repeats += group_of_row[i] == group_of_row[i - 1] ? 1 : 0;
  }
  if (repeats < std::max(row.extent / 4, 2 * copies * group.extent)) {
    return scatter(values, {row}, {graph.index_map(group, row, std::move(group_of_row))});
  }
  const ir::Axis copy = graph.add_axis("copy", copies * group.extent, ir::Axis::Rank::Row);
  for (std::size_t i = 0; i < row.extent; ++i) {
    group_of_row[i] += static_cast<std::int32_t>(i % copies * group.extent);
  }
  Indices group_of_copy(copy.extent);
  for (std::size_t i = 0; i < copy.extent; ++i) {
    group_of_copy[i] = static_cast<std::int32_t>(i % group.extent);
  }
  return scatter(scatter(values, {row}, {graph.index_map(copy, row, std::move(group_of_row))}),
                 {copy}, {graph.index_map(group, copy, std::move(group_of_copy))});
}

void add_sums(SparseModel& model, ir::Axis row, const DesignTerm& term,
              const DesignTerm& of_response, double share) {
  LinearModel::Sums sums{0, model.structure.rows.back().weight, term.indices,
                         of_response.indices.factor};
  Partition groups = group_lookups(sums, row.extent);
  sums.groups = groups.first_row.size();
  model.structure.sums.push_back(std::move(sums));

  const ir::Expr product = term.design * of_response.design;
  if (groups.first_row.size() == 1) {
    model.data_of_rest.push_back(broadcast(share * sum({row}, product), term.inner));
    return;
  }
  const ir::Axis group =
      product->graph->add_axis("group", groups.first_row.size(), ir::Axis::Rank::Row);
  const ir::Expr by_group = sum_by_group(product, row, group, std::move(groups.class_of_row));
  std::vector<ir::Axis> order{group};
  order.insert(order.end(), term.inner.begin(), term.inner.end());
  model.data_of_rest.push_back(laid_out(share * by_group, order));
}

}  // namespace

void add_response_sums(SparseModel& model, ir::Axis row, const std::vector<DesignTerm>& fixed,
                       const std::vector<DesignTerm>& changing) {
  for (std::size_t i = 0; i < changing.size(); ++i) {
    for (const DesignTerm& term : fixed) {
      add_sums(model, row, term, changing[i], 1);
    }
    for (std::size_t j = 0; j <= i; ++j) {
      add_sums(model, row, changing[j], changing[i], j == i ? 0.5 : 1);  // a square comes only once
    }
  }
}

}  // namespace cenote::passes
