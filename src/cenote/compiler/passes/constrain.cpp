#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/passes/passes.h"
#include "cenote/compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

using ir::Expr;

struct Constrained {
  Expr value;
  Expr log_jacobian;
};

Constrained onto_support(const ir::Random& prior, Expr free) {
  const auto [lower, upper] = prior.distribution->interval(*free->graph, prior.arguments);
  if (lower && upper) {
    const Expr width = upper - lower;
    return {lower + width * inv_logit(free), log(width) - softplus(free) - softplus(-free)};
  }
  if (lower || upper) {
    return {lower ? lower + exp(free) : upper - exp(free), free};
  }
  return {free, literal(free, 0)};
}

}  // namespace

std::pair<ir::Program, ir::Exprs> constrain(ir::Program program) {
  ir::Exprs position;
  ir::Exprs log_jacobians;
  ir::ExprMap replacements;
  for (const ir::Random& prior : program.priors) {
    position.push_back(program.graph->argument(prior.name, prior.axes));
    const Constrained constrained = onto_support(prior, position.back());
    replacements[prior.value] = constrained.value;
    log_jacobians.push_back(constrained.log_jacobian);
  }
  // The densities are built after the replacement, so that log(exp(x)) and the like cancel.
  program = substitute(std::move(program), replacements);
  log_jacobians = substitute(log_jacobians, replacements);
  for (std::size_t i = 0; i < program.priors.size(); ++i) {
    program.terms.push_back(
        total(program.priors[i].axes, program.priors[i].log_density() + log_jacobians[i]));
  }
  program.priors.clear();
  return {std::move(program), position};
}

}  // namespace cenote::passes
