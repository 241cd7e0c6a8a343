#include "compiler/ir/functions.h"

#include <algorithm>
#include <map>

#include "compiler/ir/build.h"

namespace cenote::ir {
namespace {

std::function<Expr(const Exprs&)> builder(Op op) {
  return [op](const Exprs& operands) { return elementwise(op, operands); };
}

const std::vector<Function>& functions() {
  static const std::vector<Function> all = {
      {"exp", {"x"}, builder(Op::Exp)},
      {"log", {"x"}, builder(Op::Log)},
      {"log1p", {"x"}, builder(Op::Log1p)},
      {"expm1", {"x"}, builder(Op::Expm1)},
      {"sqrt", {"x"}, builder(Op::Sqrt)},
      {"hypot", {"x", "y"}, [](const Exprs& a) { return sqrt(square(a[0]) + square(a[1])); }},
      {"abs", {"x"}, builder(Op::Abs)},
      {"min", {"x", "y"}, builder(Op::Min)},
      {"max", {"x", "y"}, builder(Op::Max)},
      {"logit", {"p"}, [](const Exprs& a) { return log(a[0]) - log1p(-a[0]); }},
      {"inv_logit", {"x"}, builder(Op::InvLogit)},
      {"softplus", {"x"}, [](const Exprs& a) { return softplus(a[0]); }},
      {"tanh", {"x"}, builder(Op::Tanh)},
      {"sin", {"x"}, builder(Op::Sin)},
      {"cos", {"x"}, builder(Op::Cos)},
      {"atan2", {"y", "x"}, builder(Op::Atan2)},
      {"erf", {"x"}, builder(Op::Erf)},
      {"normal_cdf", {"z"}, [](const Exprs& a) { return exp(elementwise(Op::LogNormalCdf, a)); }},
      {"lgamma", {"x"}, builder(Op::Lgamma)},
      {"if", {"condition", "then", "otherwise"}, builder(Op::Select)},
  };
  return all;
}

}  // namespace

const Function* find_function(const std::string& name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names{"sum", "mean"};
  for (const Function& function : functions()) {
    names.push_back(function.name);
  }
  return names;
}

Expr apply_operator(const std::string& symbol, const Exprs& operands) {
  static const std::map<std::string, Op> ops = {
      {"+", Op::Add},        {"-", Op::Subtract}, {"*", Op::Multiply},
      {"/", Op::Divide},     {"^", Op::Power},    {"<", Op::Less},
      {"<=", Op::LessEqual}, {"==", Op::Equal},   {"!=", Op::NotEqual}};
  if (operands.size() == 1) {
    return symbol == "-" ? -operands[0] : operands[0];
  }
  if (symbol == ">") {
    return less(operands[1], operands[0]);
  }
  if (symbol == ">=") {
    return less_equal(operands[1], operands[0]);
  }
  return elementwise(ops.at(symbol), operands);
}

}  // namespace cenote::ir
