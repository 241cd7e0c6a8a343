#include "compiler/passes/steps/merge_repeats.h"

#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/row_groups.h"

namespace cenote::passes {
namespace {

using ir::Expr;

GaussianLikelihood by_group(const GaussianLikelihood& rows, const RowGroups& groups) {
  const auto sum_of = [&](Expr values) {
    return scatter(broadcast(values, {rows.row}), {rows.row}, {groups.group_of_row});
  };
  const Expr weight = 1 / square(rows.known_scale);
  const Expr precision = sum_of(weight);
  const Expr average = sum_of(weight * rows.response) / precision;
  const Expr squares =
      sum_of(weight * square(rows.response - gather(average, {groups.group_of_row})));
  const Expr scale = groups.per_group(rows.scale);
  const Expr further_rows = sum_of(literal(scale, 1)) - 1;
  return {.row = groups.axis(),
          .response = average,
          .mean = groups.per_group(rows.mean),
          .known_scale = 1 / sqrt(precision),
          .scale = scale,
          .log_jacobian = -0.5 * squares * hoist_gathers(1 / square(scale)) -
                          further_rows * hoist_gathers(log(scale))};
}

}  // namespace

LinearLikelihood with_repeats_merged(LinearLikelihood likelihood) {
  const GaussianLikelihood rows = likelihood.gaussian;
  const std::optional<RowKeys> keys = row_keys({rows.mean, rows.scale}, rows.row);
  if (!keys) {
    return likelihood;
  }
  const RowGroups groups = groups_of_keys(*rows.mean->graph, rows.row, *keys);
  if (4 * groups.axis().extent > 3 * rows.row.extent) {
    return likelihood;
  }
  likelihood.gaussian = by_group(rows, groups);
  for (LinearTerm& term : likelihood.terms) {
    term.design = groups.per_group(term.design);
    term.factor = groups.per_group(term.factor);
    term.deviation = term.deviation ? groups.per_group(term.deviation) : Expr();
  }
  return likelihood;
}

}  // namespace cenote::passes
