#include "workflow/formula/syntax.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote::formula {

bool is_operator(const Expression& expression, std::string_view sign) {
  return expression.kind == Expression::Kind::Operator && expression.name.text == sign;
}

bool is_call(const Expression& expression, std::string_view function) {
  return expression.kind == Expression::Kind::Call && expression.name.text == function;
}

bool is_bar(const Expression& expression) {
  return is_operator(expression, "|") || is_operator(expression, "||");
}

const Expression& without_brackets(const Expression& expression) {
  const Expression* inner = &expression;
  while (is_operator(*inner, "(")) {
    inner = inner->operands.data();
  }
  return *inner;
}

std::string title_of(const Expression& expression) {
  const std::string& name = expression.name.text;
  std::vector<std::string> operands(expression.operands.size());
  std::ranges::transform(expression.operands, operands.begin(), title_of);
  if (expression.kind == Expression::Kind::Call) {
    return fmt::format("{}({})", name, join(operands, ", "));
  }
  if (expression.kind != Expression::Kind::Operator) {
    return expression.kind == Expression::Kind::Label ? fmt::format("'{}'", name) : name;
  }
  if (operands.size() == 1) {
    return name + operands[0] + (name == "(" ? ")" : "");
  }
  return join(operands, name == "^" || name == ":" ? name : " " + name + " ");
}

bool is_same(const Expression& a, const Expression& b) {
  return a.kind == b.kind &&
         (a.kind == Expression::Kind::Number ? a.number == b.number : a.name.text == b.name.text) &&
         std::ranges::equal(a.operands, b.operands, is_same);
}

void require_arguments(const Expression& call, std::size_t count, std::string_view usage) {
  if (call.operands.size() != count) {
    throw UserError(call.name.span, fmt::format("{} takes {} here, as in {}", call.name.text,
                                                counted(count, "argument"), usage));
  }
}

}  // namespace cenote::formula
