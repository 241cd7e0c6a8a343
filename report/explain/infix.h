#pragma once

#include "compiler/syntax/ast.h"

namespace cenote {

/// How tightly an expression holds together, from a comparison to a name.
inline int precedence_of(const ast::Expression& expression) {
  using Kind = ast::Expression::Kind;
  const std::string& symbol = expression.name.text;
  if (expression.kind != Kind::Operator) {
    return expression.kind == Kind::IsLabel ? 0 : 5;
  }
  if (expression.operands.size() == 1) {
    return 3;
  }
  if (symbol == "^") {
    return 4;
  }
  if (symbol == "*" || symbol == "/") {
    return 2;
  }
  return symbol == "+" || symbol == "-" ? 1 : 0;
}

inline bool needs_brackets(const ast::Expression& operation, std::size_t operand) {
  const int outer = precedence_of(operation);
  const bool may_tie =
      operation.operands.size() == 2 && outer > 0 && (operand == 0) != (operation.name.text == "^");
  return precedence_of(operation.operands[operand]) < outer + (may_tie ? 0 : 1);
}

}  // namespace cenote
