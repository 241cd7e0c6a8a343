#include "compiler/starts/element_evaluator.h"

#include <cmath>
#include <limits>

#include <boost/container/small_vector.hpp>

#include "compiler/ir/evaluate.h"

namespace cenote {
namespace {

constexpr std::size_t most_operations = 1000;
constexpr double not_computed = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double ElementEvaluator::operator()(ir::Expr expr, const ir::Axes& axes, std::size_t element) {
  cursor_.move_to(axes, element);
  operations_left_ = most_operations;
  arguments_read_.clear();
  const double value = value_of(expr);
  return operations_left_ > 0 ? value : not_computed;
}

double ElementEvaluator::value_of(ir::Expr expr) {
  if (operations_left_ == 0) {
    return not_computed;
  }
  --operations_left_;
  switch (expr->op) {
    case ir::Op::Literal:
      return expr->literal;
    case ir::Op::Data:
      return (*expr->data)[cursor_.element_of(expr->axes)];
    case ir::Op::Constant:
      return constants_.at(expr->name);
    case ir::Op::Argument:
      return arguments_.contains(expr)
                 ? *arguments_read_.emplace_back(&arguments_[expr][cursor_.element_of(expr->axes)])
                 : not_computed;
    case ir::Op::Gather:
      return cursor_.through(expr->maps, [&] { return value_of(expr->operands[0]); });
    case ir::Op::Reduce:
      return expr->maps.empty() ? summed(expr) : not_computed;
    case ir::Op::Call:
    case ir::Op::Result:
      return not_computed;
    default:
      break;
  }
  boost::container::small_vector<double, 4> operands;
  for (const ir::Expr operand : expr->operands) {
    operands.push_back(value_of(operand));
  }
  return ir::compute(expr->op, {operands.data(), operands.size()});
}

double ElementEvaluator::summed(ir::Expr sum) {
  const ir::Cursor outside = cursor_;
  double total = 0;
  for (std::size_t element = 0; element < size_of(sum->summed) && !std::isnan(total); ++element) {
    cursor_.move_to(sum->summed, element);
    total += value_of(sum->operands[0]);
  }
  cursor_ = outside;
  return total;
}

}  // namespace cenote
