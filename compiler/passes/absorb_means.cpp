#include <algorithm>
#include <cmath>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/linear_form.h"
#include "compiler/passes/passes.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// The argument that a linear predictor would stand in, or nothing.
Expr predictor_of(const ir::Random& likelihood) {
  const std::optional<std::size_t> position = likelihood.distribution->linear_predictor();
  return position ? likelihood.arguments[*position] : Expr();
}

/// The sum over rows of a term, where that needs no loop over rows at run time; else nothing.
Expr sum_over_rows(const LinearTerm& term, ir::Axis row) {
  if (!has(term.factor->axes, row)) {
    return sum(term.inner, sum({row}, term.design) * term.factor);
  }
  if (term.factor->op != ir::Op::Gather) {
    return {};
  }
  const Expr effect = term.factor->operands[0];
  if (has(effect->axes, row) || sources_of(term.factor->maps) != ir::Axes{row}) {
    return {};
  }
  const Expr weighted = scatter(term.design, {row}, term.factor->maps) * effect;
  return sum(weighted->axes | term.inner, weighted);
}

/// The mean over rows of all the terms that do not depend on `intercept`.
Expr mean_of_others(const std::vector<LinearTerm>& terms, Expr intercept, ir::Axis row) {
  Expr total = literal(intercept, 0);
  for (LinearTerm term : terms) {
    if (!term.factor->varies() || !ir::dependents({term.factor}, {intercept}).empty()) {
      continue;
    }
    if (!may_be_infinite(term.design).empty()) {
      // The log of a zero exposure would leave no mean.
      const Expr is_finite = less(abs(term.design), literal(intercept, HUGE_VAL));
      term.design = zero_where_zero(is_finite, term.design);
    }
    if (const Expr part = sum_over_rows(term, row)) {
      total = total + part;
    }
  }
  return (1.0 / static_cast<double>(row.extent)) * total;
}

/// Whether another prior reads it, which would put the two in a circle.
bool has_children(const ir::Program& program, Expr parameter) {
  return std::ranges::any_of(program.priors, [&](const ir::Random& prior) {
    return !ir::dependents(prior.arguments, {parameter}).empty();
  });
}

bool may_be_intercept(const ir::Random& prior) {
  return prior.axes.empty() && prior.distribution->is_unbounded() &&
         std::ranges::none_of(prior.arguments, [](Expr argument) { return argument->varies(); });
}

}  // namespace

ir::Program absorb_means(ir::Program program) {
  for (std::size_t i = 0; i < program.likelihoods.size(); ++i) {
    const Expr predictor = predictor_of(program.likelihoods[i]);
    if (!predictor) {
      continue;
    }
    const ir::Axis row = program.likelihoods[i].axes[0];
    const std::vector<LinearTerm> terms = expand_linear(predictor, row, {});
    const auto intercept = std::ranges::find_if(program.priors, [&](const ir::Random& prior) {
      const auto is_its_term = [&](const LinearTerm& term) {
        return term.factor == prior.value && term.design->is_literal(1);
      };
      return may_be_intercept(prior) && std::ranges::any_of(terms, is_its_term) &&
             !has_children(program, prior.value);
    });
    if (intercept == program.priors.end()) {
      continue;
    }
    const Expr shift = mean_of_others(terms, intercept->value, row);
    if (!shift->varies()) {
      continue;
    }

    // A shear, whose Jacobian is 1. The prior stays on the intercept as written.
    const ir::Random written = std::move(*intercept);
    const Expr sampled = program.graph->argument(written.name, {});
    *intercept = {written.name, written.span, {}, sampled, &ir::flat()};
    program.terms.push_back(written.log_density());
    program.notes.push_back(
        {rewrite::absorb, true,
         written.name + " is sampled together with the mean of the other terms"});
    program = substitute(std::move(program), {{written.value, sampled - shift}});
  }
  return program;
}

}  // namespace cenote::passes
