#include "compiler/passes/pieces.h"

#include <algorithm>

#include "compiler/ir/build.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using ir::Op;

/// Shared subexpressions could make a walk over the tree exponential, and a long chain deep.
constexpr std::size_t most_steps = 1000;

Product split_product(Expr expr, std::size_t& steps) {
  const Expr one = literal(expr, 1);
  if (!expr->varies()) {
    return {expr, one};
  }
  if (++steps > most_steps || (expr->op != Op::Multiply && expr->op != Op::Negate)) {
    return {one, expr};
  }
  const Product first = split_product(expr->operands[0], steps);
  if (expr->op == Op::Negate) {
    return {-first.fixed, first.varying};
  }
  const Product second = split_product(expr->operands[1], steps);
  // Splitting a square would lose the product that it is the square of.
  if (expr->operands[0] == expr->operands[1]) {
    return {one, expr};
  }
  return {first.fixed * second.fixed, first.varying * second.varying};
}

}  // namespace

Product split_product(Expr expr) {
  std::size_t steps = 0;
  return split_product(expr, steps);
}

std::vector<Product> split_sum(Expr expr) {
  std::vector<Product> pieces;
  std::vector<Product> open{{literal(expr, 1), expr}};
  for (std::size_t steps = 0; !open.empty(); ++steps) {
    const Product outer = open.back();
    open.pop_back();
    auto [fixed, varying] = split_product(outer.varying);
    fixed = outer.fixed * fixed;
    const bool is_sum = varying->op == Op::Add || varying->op == Op::Subtract;
    if (steps < most_steps && is_sum && fixed->axes.empty()) {
      open.push_back({varying->op == Op::Add ? fixed : -fixed, varying->operands[1]});
      open.push_back({fixed, varying->operands[0]});
    } else if (const auto same = std::ranges::find(pieces, varying, &Product::varying);
               same != pieces.end()) {
      same->fixed = same->fixed + fixed;
    } else {
      pieces.push_back({fixed, varying});
    }
  }
  return pieces;
}

Expr total(const ir::Axes& axes, Expr expr) {
  std::vector<Expr> by_axes;  // one sum for each set of axes
  Expr constant = literal(expr, 0);
  for (const auto& [fixed, varying] : split_sum(expr)) {
    const Expr piece = sum(axes - varying->axes, fixed) * varying;
    const auto same =
        std::ranges::find_if(by_axes, [&](Expr other) { return other->axes == piece->axes; });
    if (!piece->varies()) {
      constant = constant + piece;
    } else if (same != by_axes.end()) {
      *same = *same + piece;
    } else {
      by_axes.push_back(piece);
    }
  }
  for (const Expr pieces : by_axes) {
    constant = constant + sum(pieces->axes, pieces);
  }
  return constant;
}

}  // namespace cenote::passes
