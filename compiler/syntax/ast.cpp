#include "compiler/syntax/ast.h"

namespace cenote::ast {

std::optional<double> Expression::as_number() const {
  if (kind == Kind::Number) {
    return number;
  }
  const std::optional<double> size =
      kind == Kind::Operator && operands.size() == 1 ? operands[0].as_number() : std::nullopt;
  return size && name.text == "-" ? -*size : size;
}

const Name* Expression::label_for(std::size_t dimension, std::size_t dimensions) const {
  const std::size_t unsaid = dimensions - subscripts.size();  // a column's `row`
  return dimension >= unsaid && subscripts[dimension - unsaid].is_label
             ? &subscripts[dimension - unsaid]
             : nullptr;
}

void for_each_reference(const Expression& expression, const Visit& visit) {
  if (expression.kind == Expression::Kind::Reference) {
    visit(expression);
  }
  for (std::size_t i = expression.is_reduction() ? 1 : 0; i < expression.operands.size(); ++i) {
    for_each_reference(expression.operands[i], visit);
  }
}

void for_each_reference(const Statement& statement, const Visit& visit) {
  for_each_reference(statement.value, visit);
  for (const Expression& bound : statement.bounds) {
    for_each_reference(bound, visit);
  }
  for (const auto* limit : {&statement.censored_below, &statement.censored_above}) {
    if (limit->has_value()) {
      for_each_reference(**limit, visit);
    }
  }
  if (!statement.correlation.text.empty()) {
    visit({Expression::Kind::Reference, statement.correlation});
  }
}

}  // namespace cenote::ast
