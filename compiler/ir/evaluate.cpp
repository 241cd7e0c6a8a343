#include "compiler/ir/evaluate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/ir/distributions/window.h"
#include "compiler/ir/graph.h"
#include "math/special.h"
#include "math/tails.h"
#include "math/vectors.h"
#include "support/error.h"

namespace cenote::ir {
namespace {

/// It is always inlined, so that a loop over one known operation has no switch in it.
[[gnu::always_inline]] inline double apply_operation(Op op, std::span<const double> operands) {
  const double a = operands.front();
  const double b = operands.back();
  switch (op) {
    case Op::Add:
      return a + b;
    case Op::Subtract:
      return a - b;
    case Op::Multiply:
      return a * b;
    case Op::Divide:
      return a / b;
    case Op::Negate:
      return -a;
    case Op::Power:
      return std::pow(a, b);
    case Op::Exp:
      return std::exp(a);
    case Op::Expm1:
      return std::expm1(a);
    case Op::Log:
      return std::log(a);
    case Op::Log1p:
      return std::log1p(a);
    case Op::Sqrt:
      return std::sqrt(a);
    case Op::Abs:
      return std::abs(a);
    case Op::Floor:
      return std::floor(a);
    case Op::Tanh:
      return std::tanh(a);
    case Op::Sin:
      return std::sin(a);
    case Op::Cos:
      return std::cos(a);
    case Op::Atan2:
      return std::atan2(a, b);
    case Op::Erf:
      return std::erf(a);
    case Op::InvLogit:
      return math::inv_logit(a);
    case Op::Lgamma:
      return math::log_gamma(a);
    case Op::Digamma:
      return math::digamma(a);
    case Op::LogGammaPeak:
      return math::log_gamma_peak(a);
    case Op::LogGammaPeakSlope:
      return math::log_gamma_peak_slope(a);
    case Op::ExpExcess:
      return math::exp_excess(a, b);
    case Op::LogNormalCdf:
      return math::log_normal_cdf(a);
    case Op::LogStudentCdf:
      return math::log_student_cdf(a, operands[1], b);
    case Op::LogGammaP:
      return math::log_gamma_p(a, operands[1], b);
    case Op::LogGammaQ:
      return math::log_gamma_q(a, operands[1], b);
    case Op::LogBetaI:
      return math::log_beta_i(a, operands[1], operands[2], b);
    case Op::LogWindow:
      return log_window(a, operands[1], operands[2], operands[3], operands[4], operands[5],
                        operands[6], b);
    case Op::Min:
      return a < b || std::isnan(a) ? a : b;
    case Op::Max:
      return a > b || std::isnan(a) ? a : b;
    case Op::Less:
      return a < b ? 1 : 0;
    case Op::LessEqual:
      return a <= b ? 1 : 0;
    case Op::Equal:
      return a == b ? 1 : 0;
    case Op::NotEqual:
      return a != b ? 1 : 0;
    case Op::Broadcast:
      return a;
    case Op::Select:
      return a != 0 ? operands[1] : b;
    default:
      throw InternalError("an operation across axes has no scalar value");
  }
}

template <Op op>
void apply_to_batch(BatchOperand a, BatchOperand b, std::span<double> results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::array operands{a[i], b[i]};
    results[i] = apply_operation(op, operands);
  }
}

}  // namespace

double compute(Op op, std::span<const double> operands) { return apply_operation(op, operands); }

/// The commonest operations have loops of their own.
void compute_batch(Op op, std::span<const BatchOperand> operands, std::span<double> results) {
  const BatchOperand a = operands.front();
  const BatchOperand b = operands.back();
  if ((op == Op::Add || op == Op::Subtract) && a.stride == 1 && b.stride == 1) {
    // A vector kernel, which rounds as a sum does.
    math::add_scaled(results, {a.first, results.size()}, op == Op::Add ? 1 : -1,
                     {b.first, results.size()});
  } else if (op == Op::Add) {
    apply_to_batch<Op::Add>(a, b, results);
  } else if (op == Op::Subtract) {
    apply_to_batch<Op::Subtract>(a, b, results);
  } else if (op == Op::Multiply) {
    apply_to_batch<Op::Multiply>(a, b, results);
  } else if (op == Op::Exp) {
    apply_to_batch<Op::Exp>(a, b, results);
  } else {
    std::array<double, most_operands> values{};
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::ranges::transform(operands, values.begin(), [i](BatchOperand it) { return it[i]; });
      results[i] = compute(op, std::span(values).first(operands.size()));
    }
  }
}

Formula::Formula(std::size_t arguments, const std::function<Expr(Expr, const Exprs&)>& build)
    : arguments_(arguments) {
  Graph graph;
  Exprs inputs(1 + arguments);
  std::ranges::generate(inputs, [&] { return graph.argument("input", {}); });
  const Expr result = build(inputs[0], {inputs.begin() + 1, inputs.end()});
  std::unordered_map<Expr, std::size_t> place;
  for (const Expr input : inputs) {
    place.emplace(input, place.size());
  }
  registers_.resize(inputs.size());
  const ExprSet with_value = dependents({result}, {inputs[0]});
  for (const Expr node : reachable({result})) {
    if (place.emplace(node, registers_.size()).second) {
      registers_.push_back(node->literal);
    }
    if (node->is_leaf()) {
      continue;
    }
    Step step{node->op, place.at(node), node->operands.size()};
    std::ranges::transform(node->operands, step.operands.begin(),
                           [&](Expr operand) { return place.at(operand); });
    (with_value.contains(node) ? steps_with_value_ : steps_without_value_).push_back(step);
  }
  result_ = place.at(result);
}

void Formula::run(const std::vector<Step>& steps, std::vector<double>& registers) {
  std::array<double, most_operands> operands{};
  for (const Step& step : steps) {
    for (std::size_t i = 0; i < step.count; ++i) {
      operands[i] = registers[step.operands[i]];
    }
    registers[step.result] = compute(step.op, std::span(operands).first(step.count));
  }
}

Formula::Curve::Curve(const Formula& formula, const double* arguments)
    : formula_(formula), registers_(formula.registers_) {
  std::copy_n(arguments, formula.arguments_, registers_.begin() + 1);
  run(formula.steps_without_value_, registers_);
}

double Formula::Curve::operator()(double value) {
  registers_[0] = value;
  run(formula_.steps_with_value_, registers_);
  return registers_[formula_.result_];
}

}  // namespace cenote::ir
