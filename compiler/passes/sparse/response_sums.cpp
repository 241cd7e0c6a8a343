#include "compiler/passes/sparse/response_sums.h"

#include "compiler/ir/build.h"
#include "compiler/ir/quick_scatter.h"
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
  const ir::Expr by_group = scatter_without_waiting(
      product, {row}, {product->graph->index_map(group, row, std::move(groups.class_of_row))});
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
