#include "compiler/passes/shrink/shares.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/starts/element_evaluator.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// At random values of all that they read. Two formulas that agree there are one function, but for
/// branches, which are refused.
bool agree(const ir::Program& program, Expr one, Expr other) {
  constexpr int trials = 8;
  const ir::Exprs nodes = ir::reachable({one, other});
  if (std::ranges::any_of(
          nodes, [](Expr node) { return node->op >= ir::Op::Min && node->op <= ir::Op::Select; })) {
    return false;
  }
  Rng rng(0);
  for (int trial = 0; trial < trials; ++trial) {
    ConstantValues constants;
    for (const auto& [name, constant] : program.constants) {
      constants[name] = rng.uniform();
    }
    ElementEvaluator evaluate(constants);
    std::deque<std::vector<double>> values;
    for (const Expr node : nodes) {
      if (node->op == ir::Op::Argument) {
        std::ranges::generate(values.emplace_back(size_of(node->axes)),
                              [&] { return rng.uniform(); });
        evaluate.set(node, values.back());
      }
    }
    const std::size_t element = rng.below(size_of(one->axes));
    if (!(std::abs(evaluate(one, one->axes, element) / evaluate(other, one->axes, element) - 1) <
          1e-12)) {
      return false;
    }
  }
  return true;
}

/// The sds, and what is required of them.
std::vector<Expr*> readers_of(Expr shares, ir::Program& program, ir::SweptColumns& block,
                              Expr ir::Requirement::* part) {
  std::vector<Expr*> places;
  for (std::optional<ir::ColumnEffects>* level : {&block.shared, &block.local}) {
    if (*level) {
      places.push_back(&(*level)->sd);
    }
  }
  for (ir::Requirement& requirement : program.requirements) {
    if (!ir::dependents({requirement.holds}, {shares}).empty()) {
      places.push_back(&(requirement.*part));
    }
  }
  return places;
}

/// A way to do without the variates' sum: the unconstrained `total` is `free` plus a power of it.
struct Absorption {
  const ir::Random& variates;
  ir::Random& total;
  Expr free;
  double power;

  Expr without_sum(Expr expr) const {
    return ir::substitute({expr}, {{variates.shares, variates.value},
                                   {total.value, onto_support(total, free).value}})[0];
  }
  Constrained total_at(Expr sum) const { return onto_support(total, free + power * log(sum)); }

  bool keeps(const ir::Program& program, Expr expr) const {
    const Expr sum = program.graph->argument("sum", {}, ir::Sign::Positive);
    const ir::ExprMap with_sum{{variates.shares, variates.value / sum},
                               {total.value, total_at(sum).value}};
    return agree(program, ir::substitute({expr}, with_sum)[0], without_sum(expr));
  }

  Unshared apply(ir::Program& program, ir::SweptColumns& block) const {
    for (Expr* place : readers_of(variates.shares, program, block, &ir::Requirement::holds)) {
      *place = without_sum(*place);
    }
    const Constrained constrained = total_at(sum(variates.axes, variates.value));
    Unshared unshared{{{total.value, constrained.value}}};
    total.value = constrained.value;
    unshared.log_prior = total.log_density() + constrained.log_jacobian;
    total = {total.name, total.span, {}, free, &ir::flat()};
    return unshared;
  }
};

}  // namespace

std::optional<Unshared> unshare(ir::Program& program, ir::SweptColumns& block,
                                ir::Exprs other_uses) {
  const auto variates = std::ranges::find_if(program.priors, [&](const ir::Random& prior) {
    return prior.shares && prior.axes.size() == 1 && prior.axes == block.inner &&
           !ir::dependents(block.sds(), {prior.shares}).empty();
  });
  if (variates == program.priors.end()) {
    return std::nullopt;
  }
  std::ranges::copy(program.terms, std::back_inserter(other_uses));
  for (const auto* statements : {&program.priors, &program.likelihoods}) {
    for (const ir::Random& statement : *statements) {
      std::ranges::copy(statement.arguments, std::back_inserter(other_uses));
    }
  }
  const std::vector<Expr*> readers =
      readers_of(variates->shares, program, block, &ir::Requirement::value);
  for (ir::Random& total : program.priors) {
    const bool has_known_prior =
        std::ranges::none_of(total.arguments, [](Expr argument) { return argument->varies(); });
    if (!total.axes.empty() || !has_known_prior ||
        !ir::dependents(other_uses, {total.value, variates->value}).empty()) {
      continue;
    }
    for (const double power : {1.0, 0.5, -1.0, -0.5}) {
      const Absorption absorption{*variates, total, program.graph->argument(total.name, {}), power};
      if (std::ranges::all_of(
              readers, [&](const Expr* place) { return absorption.keeps(program, *place); })) {
        return absorption.apply(program, block);
      }
    }
  }
  return std::nullopt;
}

}  // namespace cenote::passes
