#include <algorithm>
#include <cmath>

#include "compiler/ir/distributions/families.h"
#include "compiler/passes/row_groups.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

/// For each row, the log of the mean of exp(statistic) over the rows that have the same arguments.
/// Nothing if few rows do, or if the statistic is no finite column.
Expr typical_of(Expr statistic, const Exprs& arguments) {
  std::optional<std::vector<double>> values = known_values(statistic);
  if (!values || values->size() < 2 ||
      !std::ranges::all_of(*values, [](double value) { return std::isfinite(value); })) {
    return {};
  }
  Graph& graph = *statistic->graph;
  const Axis row = statistic->axes[0];
  const std::optional<passes::RowKeys> keys = passes::row_keys(arguments, row);
  if (!keys) {
    return {};
  }
  const Indices group_of_row = keys->factors.empty() && keys->columns.empty()
                                   ? Indices(row.extent)
                                   : passes::groups_of_keys(graph, row, *keys).groups_by_row();
  const std::size_t groups = 1 + std::ranges::max(group_of_row);
  if (2 * groups > row.extent) {
    return {};
  }
  std::vector<double> log_totals(groups, -infinity);
  std::vector<double> counts(groups);
  for (std::size_t i = 0; i < row.extent; ++i) {
    log_totals[group_of_row[i]] = math::log_sum(log_totals[group_of_row[i]], (*values)[i]);
    ++counts[group_of_row[i]];
  }
  std::ranges::transform(group_of_row, values->begin(), [&](std::int32_t group) {
    return log_totals[group] - std::log(counts[group]);
  });
  return groups == 1 ? graph.literal(values->front()) : graph.data("typical", {row}, *values);
}

}  // namespace

Expr gamma_kernel(Expr a, const Ratio& ratio) {
  return log_gamma_peak(a) - a * exp_excess(ratio.statistic + ratio.shift, ratio.value);
}

Expr summable_gamma_kernel(Expr a, const Ratio& ratio) {
  const Expr typical = typical_of(ratio.statistic, {a, ratio.shift});
  if (!typical) {
    return gamma_kernel(a, ratio);
  }
  // The same about a typical value, where each term is data times what such rows share. They can
  // then be summed beforehand, as in the textbook form.
  const Expr own = ratio.statistic - typical;
  const Expr shared = typical + ratio.shift;
  return log_gamma_peak(a) - a * exp_excess(shared) - exp_excess(own) * a -
         expm1(own) * (a * expm1(shared));
}

}  // namespace cenote::ir
