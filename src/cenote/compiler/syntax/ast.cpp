#include "cenote/compiler/syntax/ast.h"

namespace cenote::ast {

void for_each_reference(const Expression& expression,
                        const std::function<void(const Expression&)>& visit) {
  if (expression.kind == Expression::Kind::Reference) {
    visit(expression);
  }
  for (std::size_t i = expression.is_reduction() ? 1 : 0; i < expression.operands.size(); ++i) {
    for_each_reference(expression.operands[i], visit);
  }
}

}  // namespace cenote::ast
