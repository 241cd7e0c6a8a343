#include <utility>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/sequences/selection.h"
#include "compiler/passes/sequences/sequences.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// A normal density to the power w is, but for its height, one whose scale is over sqrt(w). That
/// keeps the likelihood Gaussian.
void apply_weight(ir::Program& program, ir::Random& likelihood, Expr weight) {
  const ir::Distribution& law = *likelihood.distribution;
  if (law.gaussian == ir::GaussianForm::None) {
    likelihood.distribution = &weighted(law);
    likelihood.arguments.push_back(weight);
    return;
  }
  Expr& scale = likelihood.arguments[law.position_of(ir::Role::Scale).value()];
  const Expr zero = literal(weight, 0);
  const Expr log_jacobian = law.gaussian == ir::GaussianForm::OfLog ? -log(likelihood.value) : zero;
  const Expr log_height = unit_normal(zero) + log_jacobian - log(scale);
  program.terms.push_back(total(likelihood.axes, (weight - 1) * log_height - 0.5 * log(weight)));
  scale = (1 / sqrt(weight)) * scale;
}

}  // namespace

ir::Program split_likelihoods(ir::Program program) {
  for (ir::Random& written : std::exchange(program.likelihoods, {})) {
    if (!written.weight && written.distribution->sides.empty()) {
      program.likelihoods.push_back(std::move(written));
      continue;
    }
    const Expr weight = written.weight ? written.weight : program.graph->literal(1);
    const std::vector<ir::Side> sides = sides_of(written);
    for (const ir::Side& side : sides) {
      Selection rows(written.axes, side.holds * less(literal(weight, 0), weight));
      if (rows.is_empty()) {
        continue;
      }
      ir::Random& likelihood = program.likelihoods.emplace_back(rows(written, side));
      likelihood.name.insert(0, &side == sides.data() ? "" : "the start of ");
      if (const Expr own = rows(weight); !is_known_within(own, 1, 1)) {
        apply_weight(program, likelihood, own);
      }
    }
  }
  return program;
}

}  // namespace cenote::passes
