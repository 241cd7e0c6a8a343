#include "compiler/ir/known.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/ir/evaluate.h"

namespace cenote::ir {
namespace {

using Elements = std::vector<double>;

bool is_simple(Expr node) {
  return node->axes.size() <= 1 && (node->op == Op::Literal || node->op == Op::Data ||
                                    node->op == Op::Gather || node->is_elementwise());
}

Elements elements_of(Expr node, const std::unordered_map<Expr, Elements>& known) {
  if (node->is_leaf()) {
    return node->op == Op::Data ? node->data->to_vector() : Elements{node->literal};
  }
  std::vector<const Elements*> arrays;
  for (const Expr operand : node->operands) {
    arrays.push_back(&known.at(operand));
  }
  Elements elements(size_of(node->axes));
  std::array<double, most_operands> operands{};
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (node->op == Op::Gather) {
      elements[i] = (*arrays[0])[node->maps[0].at(i)];
      continue;
    }
    std::ranges::transform(arrays, operands.begin(), [&](const Elements* array) {
      return (*array)[array->size() == 1 ? 0 : i];
    });
    elements[i] = compute(node->op, std::span(operands).first(arrays.size()));
  }
  return elements;
}

/// Whether the data can make it exactly zero, given which of its operands they can.
bool may_be_zero(Expr node, const ExprSet& zeros) {
  const auto is_zero = [&](Expr operand) { return zeros.contains(operand); };
  if (node->sign == Sign::Positive) {
    return false;
  }
  switch (node->op) {
    case Op::Literal:
      return node->literal == 0;
    case Op::Data:
      return std::ranges::count(node->data->to_vector(), 0.0) > 0;
    case Op::Constant:
    case Op::Argument:
    case Op::Call:
      return false;
    case Op::Add:
    case Op::Subtract:
      return std::ranges::all_of(node->operands, is_zero) || is_known_to_hold(node, 0);
    case Op::Less:
    case Op::LessEqual:
    case Op::Equal:
    case Op::NotEqual:
      return !node->varies();
    default:
      return std::ranges::any_of(node->operands, is_zero);
  }
}

}  // namespace

std::optional<Elements> known_values(Expr expr) {
  const Exprs nodes = expr->varies() ? Exprs{} : reachable({expr});
  if (nodes.empty() || !std::ranges::all_of(nodes, is_simple)) {
    return std::nullopt;
  }
  std::unordered_map<Expr, Elements> known;
  for (const Expr node : nodes) {
    known.emplace(node, elements_of(node, known));
  }
  return std::move(known.at(expr));
}

bool is_known_within(Expr expr, double least, double most) {
  const std::optional<Elements> values = known_values(expr);
  return values && std::ranges::all_of(
                       *values, [&](double value) { return least <= value && value <= most; });
}

bool is_known_to_hold(Expr expr, double value) {
  const std::optional<Elements> values = known_values(expr);
  return values && std::ranges::find(*values, value) != values->end();
}

ExprSet may_be_infinite(Expr root) {
  Exprs logarithms = reachable({root});
  std::erase_if(logarithms, [](Expr node) {
    return (node->op != Op::Log && node->op != Op::Log1p) ||
           node->operands[0]->sign == Sign::Positive;
  });
  ExprSet zeros;
  const auto is_uncertain = [](Expr node) {
    return node->sign != Sign::Positive && node->op != Op::Log1p && node->op != Op::Call;
  };
  for (const Expr node : reachable(logarithms, is_uncertain)) {
    if (may_be_zero(node, zeros)) {
      zeros.insert(node);
    }
  }
  std::erase_if(logarithms, [&](Expr node) {
    const Expr operand = node->operands[0];
    return node->op == Op::Log ? !zeros.contains(operand) : !is_known_to_hold(operand, -1);
  });
  return logarithms.empty() ? ExprSet()
                            : dependents({root}, {logarithms.begin(), logarithms.end()});
}

}  // namespace cenote::ir
