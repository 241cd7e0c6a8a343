#include "compiler/passes/linear_predictor.h"

#include "compiler/ir/build.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using ir::Op;

/// The operand of an inverse link, if `mean` is one, or one times something.
Expr under_link(Expr mean) {
  if (mean->op == Op::Exp || mean->op == Op::InvLogit) {
    return mean->varies() ? mean->operands[0] : Expr();
  }
  if (mean->op != Op::Multiply && mean->op != Op::Divide) {
    return {};
  }
  const Expr first = under_link(mean->operands[0]);
  const Expr second = under_link(mean->operands[1]);
  return !first || (second && second->axes.size() > first->axes.size()) ? second : first;
}

/// outside * exp(exponent)
struct Exponential {
  Expr outside;
  Expr exponent;
  std::size_t moved = 0;   // the factors that are in the exponent
  bool is_by_row = false;  // one of them was an exponential with axes
};

Exponential as_exponential(Expr node, std::size_t depth) {
  constexpr std::size_t deepest = 8;
  const Expr one = literal(node, 1);
  if (node->varies() && node->op == Op::Exp) {
    return {one, node->operands[0], 1, !node->axes.empty()};
  }
  if (node->varies() && (node->op == Op::Multiply || node->op == Op::Divide) && depth < deepest) {
    const Exponential a = as_exponential(node->operands[0], depth + 1);
    const Exponential b = as_exponential(node->operands[1], depth + 1);
    const bool divides = node->op == Op::Divide;
    return {divides ? a.outside / b.outside : a.outside * b.outside,
            divides ? a.exponent - b.exponent : a.exponent + b.exponent, a.moved + b.moved,
            a.is_by_row || b.is_by_row};
  }
  if (node->varies() && node->sign == ir::Sign::Positive) {
    return {one, log(node), 1};
  }
  return {node, literal(node, 0)};
}

}  // namespace

Expr linear_predictor_of(const ir::Random& likelihood) {
  const ir::Distribution& distribution = *likelihood.distribution;
  if (!distribution.parts.empty()) {  // a mixture is far from any one Gaussian
    return {};
  }
  if (const std::optional<std::size_t> position = distribution.linear_predictor()) {
    return likelihood.arguments[*position];
  }
  for (const Expr argument : likelihood.arguments) {
    if (const Expr predictor = under_link(argument);
        predictor && has(predictor->axes, likelihood.axes[0])) {
      return predictor;
    }
  }
  return {};
}

Expr under_one_exponential(Expr mean) {
  if (!under_link(mean)) {
    return mean;
  }
  const Exponential parts = as_exponential(mean, 0);
  return parts.is_by_row && parts.moved > 1 ? parts.outside * exp(parts.exponent) : mean;
}

}  // namespace cenote::passes
