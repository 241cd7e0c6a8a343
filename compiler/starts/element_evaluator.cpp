#include "compiler/starts/element_evaluator.h"

#include <cmath>
#include <limits>

#include <boost/container/small_vector.hpp>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/layout.h"

namespace cenote {
namespace {

constexpr std::size_t most_operations = 1000;
constexpr double not_computed = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double ElementEvaluator::operator()(ir::Expr expr, const ir::Axes& axes, std::size_t element) {
  move_to(axes, element);
  operations_left_ = most_operations;
  arguments_read_.clear();
  const double value = value_of(expr);
  return operations_left_ > 0 ? value : not_computed;
}

std::size_t& ElementEvaluator::position_along(ir::Axis axis) {
  positions_.resize(std::max<std::size_t>(positions_.size(), axis.id + 1));
  return positions_[axis.id];
}

void ElementEvaluator::move_to(const ir::Axes& axes, std::size_t element) {
  ir::for_each_stride(axes, [&](ir::Axis axis, std::size_t stride) {
    position_along(axis) = element / stride % axis.extent;
  });
}

std::size_t ElementEvaluator::element_of(ir::Expr leaf) {
  std::size_t element = 0;
  ir::for_each_stride(leaf->axes, [&](ir::Axis axis, std::size_t stride) {
    element += stride * position_along(axis);
  });
  return element;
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
      return (*expr->data)[element_of(expr)];
    case ir::Op::Constant:
      return constants_.at(expr->name);
    case ir::Op::Argument:
      return arguments_.contains(expr)
                 ? *arguments_read_.emplace_back(&arguments_[expr][element_of(expr)])
                 : not_computed;
    case ir::Op::Gather:
      return gathered(expr);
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

double ElementEvaluator::gathered(ir::Expr gather) {
  // Every source is read before any target is set, since one axis may be both.
  boost::container::small_vector<std::size_t, 4> others;
  for (const ir::IndexMap& map : gather->maps) {
    others.push_back(map.at(position_along(map.source)));
  }
  const auto swap_positions = [&] {
    for (std::size_t i = 0; i < others.size(); ++i) {
      std::swap(others[i], position_along(gather->maps[i].target));
    }
  };
  swap_positions();
  const double value = value_of(gather->operands[0]);
  swap_positions();
  return value;
}

double ElementEvaluator::summed(ir::Expr sum) {
  const std::vector<std::size_t> outside = positions_;
  double total = 0;
  for (std::size_t element = 0; element < size_of(sum->summed) && !std::isnan(total); ++element) {
    move_to(sum->summed, element);
    total += value_of(sum->operands[0]);
  }
  positions_ = outside;
  return total;
}

}  // namespace cenote
