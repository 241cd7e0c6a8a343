#include "interpreter.h"

#include <cmath>
#include <numbers>

#include <boost/math/special_functions/digamma.hpp>

#include "compiler/ir/build.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/primitive.h"

namespace cenote::test {
namespace {

using ir::Op;
using IndexByAxis = std::map<int, std::size_t>;

IndexByAxis position_of(const ir::Axes& axes, std::size_t element) {
  IndexByAxis position;
  for (std::size_t i = axes.size(); i-- > 0; element /= axes[i].extent) {
    position[axes[i].id] = element % axes[i].extent;
  }
  return position;
}

std::size_t element_at(const ir::Axes& axes, const IndexByAxis& position,
                       const ir::IndexMaps& maps = {}) {
  std::size_t element = 0;
  for (const ir::Axis& axis : axes) {
    const ir::IndexMap map = map_onto(maps, axis);
    element = element * axis.extent + map.at(position.at(map.source.id));
  }
  return element;
}

double compute(Op op, const Values& operands) {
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
      return 1 / (1 + std::exp(-a));
    case Op::Lgamma:
      return std::lgamma(a);
    case Op::Digamma:
      return boost::math::digamma(a);
    case Op::LogNormalCdf:
      return std::log(0.5 * std::erfc(-a / std::numbers::sqrt2));
    case Op::ExpExcess:
      return std::expm1(a) - a;
    case Op::LogGammaPeak:
    case Op::LogGammaPeakSlope:
    case Op::LogWindow:
    case Op::LogStudentCdf:
    case Op::LogGammaP:
    case Op::LogGammaQ:
    case Op::LogBetaI:
      return ir::compute(op, operands);  // distributions_test holds these against Boost
    case Op::Min:
      return std::fmin(a, b);
    case Op::Max:
      return std::fmax(a, b);
    case Op::Less:
      return a < b ? 1 : 0;
    case Op::LessEqual:
      return a <= b ? 1 : 0;
    case Op::Equal:
      return a == b ? 1 : 0;
    case Op::NotEqual:
      return a != b ? 1 : 0;
    case Op::Select:
      return a != 0 ? operands[1] : b;
    default:
      return a;  // Broadcast, Gather and Reduce only move values
  }
}

}  // namespace

const Values& Interpreter::operator()(ir::Expr root) {
  for (const ir::Expr node : ir::reachable({root})) {
    if (!values_.contains(node)) {
      values_[node] = evaluate(node);
    }
  }
  return values_.at(root);
}

Values Interpreter::evaluate(ir::Expr node) {
  switch (node->op) {
    case Op::Literal:
      return {node->literal};
    case Op::Data:
      return node->data->to_vector();
    case Op::Constant:
    case Op::Argument:
      return leaves_.at(node->name);
    case Op::Call:
      run_call(node);
      return {};
    case Op::Result:
      return results_.at(node->operands[0])[node->result];
    default:
      break;
  }
  const ir::Axes domain = node->domain();
  const ir::IndexMaps none;
  Values result(size_of(node->axes));
  for (std::size_t element = 0; element < size_of(domain); ++element) {
    const IndexByAxis position = position_of(domain, element);
    Values operands;
    for (const ir::Expr operand : node->operands) {
      operands.push_back(values_.at(operand)[element_at(
          operand->axes, position, node->op == Op::Gather ? node->maps : none)]);
    }
    result[element_at(node->axes, position, node->op == Op::Reduce ? node->maps : none)] +=
        compute(node->op, operands);
  }
  return result;
}

void Interpreter::run_call(ir::Expr call) {
  std::vector<const double*> operands;
  for (const ir::Expr operand : call->operands) {
    operands.push_back(values_.at(operand).data());
  }
  std::vector<double*> results;
  for (const ir::Axes& axes : call->primitive->result_axes()) {
    results.push_back(results_[call].emplace_back(size_of(axes)).data());
  }
  call->primitive->run({operands.data(), results.data(), nullptr});
}

double Interpreter::log_density(const ir::Program& program) {
  double total = 0;
  for (const auto* statements : {&program.priors, &program.likelihoods}) {
    for (const ir::Random& statement : *statements) {
      const ir::Expr own =
          statement.process ? statement.written_log_density() : statement.log_density();
      const ir::Expr terms =
          statement.weight ? zero_where_zero(statement.weight, statement.weight * own) : own;
      for (const double term : (*this)(broadcast(terms, statement.axes))) {
        total += term;
      }
    }
  }
  return total;
}

}  // namespace cenote::test
