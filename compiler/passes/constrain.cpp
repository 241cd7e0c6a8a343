#include <algorithm>
#include <cmath>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

using ir::Expr;

Constrained between(Expr lower, Expr upper, Expr free) {
  if (lower && upper) {
    const Expr width = upper - lower;
    return {lower + width * inv_logit(free), log(width) - softplus(free) - softplus(-free)};
  }
  if (lower || upper) {
    return {lower ? lower + exp(free) : upper - exp(free), free};
  }
  return {free, literal(free, 0)};
}

/// A bound from a column may be infinite for some elements, which then have none.
Constrained between_those_finite(Expr lower, Expr upper, Expr free) {
  const auto unless_infinite = [](Expr bound, const Constrained& with, const Constrained& without) {
    const Expr is_finite = less(abs(bound), literal(bound, HUGE_VAL));
    return Constrained{select(is_finite, with.value, without.value),
                       select(is_finite, with.log_jacobian, without.log_jacobian)};
  };
  const auto may_be_open = [](Expr bound) {
    return bound && std::ranges::any_of(ir::reachable({bound}), [](Expr node) {
             return node->op == ir::Op::Data &&
                    (is_known_to_hold(node, HUGE_VAL) || is_known_to_hold(node, -HUGE_VAL));
           });
  };
  const auto above = [&](Expr least) {
    const Constrained both = between(least, upper, free);
    return may_be_open(upper) ? unless_infinite(upper, both, between(least, {}, free)) : both;
  };
  return may_be_open(lower) ? unless_infinite(lower, above(lower), above({})) : above(lower);
}

}  // namespace

Constrained onto_support(const ir::Random& prior, Expr free) {
  const auto [lower, upper] = prior.distribution->interval(*free->graph, prior.arguments);
  return between_those_finite(lower, upper, free);
}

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
