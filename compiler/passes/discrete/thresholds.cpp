#include "compiler/passes/discrete/thresholds.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/discrete/primitives.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// A comparison that changes once as the label rises.
struct Threshold {
  Indices first_high;  // for each row, the first label after the change
  bool holds_when_low;
};

std::optional<Threshold> as_threshold(Expr node, ir::Axis label, ir::Axis row) {
  if (node->op != ir::Op::Less && node->op != ir::Op::LessEqual) {
    return std::nullopt;
  }
  const bool label_is_first = node->operands[0]->axes == ir::Axes{label};
  const Expr of_label = node->operands[label_is_first ? 0 : 1];
  const Expr of_row = node->operands[label_is_first ? 1 : 0];
  if (of_label->axes != ir::Axes{label} || of_row->axes != ir::Axes{row}) {
    return std::nullopt;
  }
  const std::optional<std::vector<double>> levels = known_values(of_label);
  const std::optional<std::vector<double>> values = known_values(of_row);
  if (!levels || !values || !std::ranges::is_sorted(*levels)) {
    return std::nullopt;
  }
  const bool tie_is_low = label_is_first == (node->op == ir::Op::LessEqual);
  Threshold threshold{Indices(row.extent), label_is_first};
  std::ranges::transform(*values, threshold.first_high.begin(), [&](double value) {
    return (tie_is_low ? std::ranges::upper_bound(*levels, value)
                       : std::ranges::lower_bound(*levels, value)) -
           levels->begin();
  });
  return threshold;
}

/// Each row's value goes to the label at which its side of the threshold ends, and runs on from
/// there.
Expr spread_over_labels(const Discrete& parameter, Expr values, ir::Axis row, ir::IndexMaps maps,
                        Indices ends, bool is_low) {
  ir::Graph& graph = *values->graph;
  const auto last = static_cast<std::int32_t>(parameter.label.extent) - 1;
  std::vector<double> has_side(row.extent);
  for (std::size_t i = 0; i < row.extent; ++i) {
    const std::int32_t end = ends[i] - (is_low ? 1 : 0);
    ends[i] = std::clamp(end, 0, last);
    has_side[i] = ends[i] == end ? 1 : 0;
  }
  maps.push_back(graph.index_map(parameter.label, row, std::move(ends)));
  const ir::Axes axes = parameter.prior.axes | ir::Axes{parameter.label};
  const Expr kept = zero_where_zero(graph.data("has_side", {row}, has_side), values);
  return running_sum(broadcast(scatter_onto(axes, kept, {row}, maps), axes), is_low);
}

}  // namespace

Expr sum_by_thresholds(const Discrete& parameter, Expr terms, ir::Axis row,
                       const ir::IndexMaps& maps) {
  constexpr std::size_t fewest_labels = 4;
  if (parameter.label.extent < fewest_labels || has(parameter.prior.axes, row)) {
    return {};
  }
  Indices first_high;
  ir::ExprMap when_low;
  ir::ExprMap when_high;
  for (const Expr node : ir::reachable({terms})) {
    const std::optional<Threshold> threshold = as_threshold(node, parameter.label, row);
    if (threshold && (first_high.empty() || first_high == threshold->first_high)) {
      first_high = threshold->first_high;
      when_low[node] = literal(node, threshold->holds_when_low ? 1 : 0);
      when_high[node] = literal(node, threshold->holds_when_low ? 0 : 1);
    }
  }
  const Expr low = ir::substitute({terms}, when_low)[0];
  const Expr high = ir::substitute({terms}, when_high)[0];
  if (first_high.empty() || has(low->axes | high->axes, parameter.label)) {
    return {};
  }
  return spread_over_labels(parameter, low, row, maps, first_high, true) +
         spread_over_labels(parameter, high, row, maps, first_high, false);
}

}  // namespace cenote::passes
