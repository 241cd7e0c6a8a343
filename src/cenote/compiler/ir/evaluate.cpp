#include "cenote/compiler/ir/evaluate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cenote/compiler/ir/graph.h"
#include "cenote/math/special.h"
#include "cenote/support/error.h"

namespace cenote::ir {

double compute(Op op, std::span<const double> operands) {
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
    case Op::InvLogit:
      return math::inv_logit(a);
    case Op::Lgamma:
      return math::log_gamma(a);
    case Op::Digamma:
      return math::digamma(a);
    case Op::LogNormalCdf:
      return math::log_normal_cdf(a);
    case Op::LogStudentCdf:
      return math::log_student_cdf(a, b);
    case Op::LogGammaP:
      return math::log_gamma_p(a, b);
    case Op::LogGammaQ:
      return math::log_gamma_q(a, b);
    case Op::LogBetaI:
      return math::log_beta_i(a, operands[1], b);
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
    case Op::Spread:
      return a;
    case Op::Select:
      return a != 0 ? operands[1] : b;
    default:
      throw InternalError("an operation across axes has no scalar value");
  }
}

Formula::Formula(std::size_t arguments, const std::function<Expr(Expr, const Exprs&)>& build)
    : arguments_(arguments) {
  Graph graph;
  Exprs inputs(1 + arguments);
  std::ranges::generate(inputs, [&] { return graph.argument("input", {}); });
  const Expr result = build(inputs[0], {inputs.begin() + 1, inputs.end()});
  result_ = result->id;
  registers_.resize(std::max(inputs.size(), result_ + 1));
  for (const Expr node : reachable({result})) {
    registers_[node->id] = node->literal;
    if (node->is_leaf()) {
      continue;
    }
    Step& step = steps_.emplace_back(Step{node->op, {}, node->id});
    for (const Expr operand : node->operands) {
      step.operands.push_back(operand->id);
    }
  }
}

double Formula::operator()(double value, const double* arguments) const {
  std::vector<double> registers = registers_;
  registers[0] = value;
  std::copy_n(arguments, arguments_, registers.begin() + 1);
  for (const Step& step : steps_) {
    std::array<double, 3> operands{};
    std::ranges::transform(step.operands, operands.begin(),
                           [&](std::size_t i) { return registers[i]; });
    registers[step.result] = compute(step.op, std::span(operands).first(step.operands.size()));
  }
  return registers[result_];
}

}  // namespace cenote::ir
