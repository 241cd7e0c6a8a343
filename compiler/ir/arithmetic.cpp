// The element-by-element half of build.h.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "compiler/ir/build.h"
#include "compiler/ir/evaluate.h"

namespace cenote::ir {
namespace {

std::optional<double> fold_literals(Op op, const Exprs& operands) {
  if (!std::ranges::all_of(operands, [](Expr operand) { return operand->op == Op::Literal; })) {
    return std::nullopt;
  }
  std::vector<double> values(operands.size());
  std::ranges::transform(operands, values.begin(), [](Expr operand) { return operand->literal; });
  return compute(op, values);
}

// Each of these returns a simpler equal, or nothing.

Expr simpler_sum(Expr a, Expr b) {
  if (a->is_literal(0)) {
    return b;
  }
  if (b->is_literal(0)) {
    return a;
  }
  if (b->op == Op::Negate) {
    return a - b->operands[0];
  }
  return a->op == Op::Negate ? b - a->operands[0] : Expr();
}

Expr simpler_difference(Expr a, Expr b) {
  if (a->is_literal(0)) {
    return -b;
  }
  if (b->is_literal(0)) {
    return a;
  }
  return b->op == Op::Negate ? a + b->operands[0] : Expr();
}

Expr simpler_product(Expr a, Expr b) {
  if (b->op == Op::Literal) {
    std::swap(a, b);
  }
  if (a->is_literal(1)) {
    return b;
  }
  if (a->is_literal(-1)) {
    return -b;
  }
  if (a->op == Op::Negate) {
    return -(a->operands[0] * b);
  }
  return b->op == Op::Negate ? -(a * b->operands[0]) : Expr();
}

Expr simpler_quotient(Expr a, Expr b) {
  if (b->is_literal(1)) {
    return a;
  }
  if (a->is_literal(1)) {
    return b->op == Op::Divide ? b->operands[1] / b->operands[0] : Expr();
  }
  // One division then serves every row, every call, or both the value and its derivative.
  return a->varies() ? a * (1 / b) : Expr();
}

Expr simpler_power(Expr base, Expr exponent) {
  if (exponent->is_literal(1)) {
    return base;
  }
  if (exponent->is_literal(2)) {
    return base * base;
  }
  if (exponent->is_literal(3)) {
    return base * base * base;
  }
  if (exponent->is_literal(0.5)) {
    return sqrt(base);
  }
  return exponent->is_literal(-1) ? 1 / base : Expr();
}

Expr simpler_log(Expr a) {
  if (a->op == Op::Exp) {
    return a->operands[0];
  }
  if (a->op == Op::InvLogit) {
    return -softplus(-a->operands[0]);
  }
  if (a->op == Op::Divide && a->operands[0]->is_literal(1)) {
    return -log(a->operands[1]);
  }
  const auto is_positive = [](Expr factor) { return factor->sign == Sign::Positive; };
  if (a->op == Op::Multiply && std::ranges::all_of(a->operands, is_positive) &&
      std::ranges::any_of(a->operands, [](Expr factor) { return factor->op == Op::Exp; })) {
    return log(a->operands[0]) + log(a->operands[1]);
  }
  return {};
}

Expr simpler_log1p(Expr a) {
  const bool is_complement = a->op == Op::Negate && a->operands[0]->op == Op::InvLogit;
  return is_complement ? -softplus(a->operands[0]->operands[0]) : Expr();
}

Expr simpler(Op op, const Exprs& operands) {
  const Expr a = operands[0];
  switch (op) {
    case Op::Add:
      return simpler_sum(a, operands[1]);
    case Op::Subtract:
      return simpler_difference(a, operands[1]);
    case Op::Multiply:
      return simpler_product(a, operands[1]);
    case Op::Divide:
      return simpler_quotient(a, operands[1]);
    case Op::Power:
      return simpler_power(a, operands[1]);
    case Op::Negate:
      return a->op == Op::Negate ? a->operands[0] : Expr();
    case Op::Abs:
      return a->op == Op::Negate ? abs(a->operands[0]) : Expr();
    case Op::Log:
      return simpler_log(a);
    case Op::Log1p:
      return simpler_log1p(a);
    case Op::Select:
      return a->op == Op::Literal ? operands[a->literal != 0 ? 1 : 2] : Expr();
    default:
      return {};
  }
}

}  // namespace

Expr elementwise(Op op, const Exprs& operands) {
  Graph& graph = *operands[0]->graph;
  if (const std::optional<double> value = fold_literals(op, operands)) {
    return graph.literal(*value);
  }
  if (const Expr simple = simpler(op, operands)) {
    return simple;
  }
  Node node{.op = op, .operands = operands};
  if (op == Op::Add || op == Op::Multiply) {
    std::ranges::sort(node.operands, {}, [](Expr operand) { return operand->id; });
  }
  for (const Expr operand : operands) {
    node.axes = node.axes | operand->axes;
  }
  return graph.intern(std::move(node));
}

Expr operator+(Expr a, Expr b) { return elementwise(Op::Add, {a, b}); }
Expr operator-(Expr a, Expr b) { return elementwise(Op::Subtract, {a, b}); }
Expr operator*(Expr a, Expr b) { return elementwise(Op::Multiply, {a, b}); }
Expr operator/(Expr a, Expr b) { return elementwise(Op::Divide, {a, b}); }
Expr operator-(Expr a) { return elementwise(Op::Negate, {a}); }

Expr unit_normal(Expr z) { return -0.5 * square(z) - 0.5 * std::log(2 * std::numbers::pi); }

Expr unit_student_t(Expr z, Expr freedom) {
  const Expr half_above = 0.5 * (freedom + 1);
  const Expr log_peak = half_above * log1p(1 / freedom) -
                        0.5 * (1 + std::log(2 * std::numbers::pi)) + log_gamma_peak(0.5 * freedom) -
                        log_gamma_peak(half_above);
  return log_peak - half_above * log1p(square(z) / freedom);
}

Expr log_gamma_peak(Expr a) {
  // A call for each element takes less compiling, but longer to run than vector code.
  constexpr std::size_t many_elements = 32;
  if (!a->varies() || size_of(a->axes) < many_elements) {
    return elementwise(Op::LogGammaPeak, {a});
  }
  // Stirling's series at a + 8, and a (a + 1) ... (a + 7) / (a + 8)^8 from its factors in pairs.
  const Expr inverse = 1 / (a + 8);
  const Expr small = square(inverse);
  const Expr ends = a * (a + 7) * small;
  const Expr rising = ends * (ends + 6 * small) * (ends + 10 * small) * (ends + 12 * small);
  Expr series = literal(a, 1. / 1188);
  for (const double term : {-1. / 1680, 1. / 1260, -1. / 360, 1. / 12}) {
    series = series * small + term;
  }
  return log(rising * sqrt((0.5 / std::numbers::pi) * (a + 8))) + 8 - a * log1p(8 / a) -
         inverse * series;
}

Expr softplus(Expr a) {
  // At zero, max and abs both take their left derivative, which makes the sum's right.
  if (a->op == Op::Negate) {
    return log1p(exp(-abs(a))) - elementwise(Op::Min, {literal(a, 0), a->operands[0]});
  }
  return elementwise(Op::Max, {a, literal(a, 0)}) + log1p(exp(-abs(a)));
}

}  // namespace cenote::ir
