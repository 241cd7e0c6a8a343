#include "compiler/syntax/ast.h"

#include <algorithm>

namespace cenote::ast {

const std::vector<std::string>& kernel_names() {
  static const std::vector<std::string> names{"rbf", "matern12", "matern32", "matern52",
                                              "periodic"};
  return names;
}

const std::vector<std::string>& names_of_laws_of_labels() {
  static const std::vector<std::string> names{"categorical", "categorical_logit",
                                              "ordered_logistic"};
  return names;
}

bool Expression::is_kernel() const {
  return kind == Kind::Call && std::ranges::count(kernel_names(), name.text) > 0;
}

bool Expression::is_law_of_labels() const {
  return kind == Kind::Call && std::ranges::count(names_of_laws_of_labels(), name.text) > 0;
}

const Expression* Expression::bound_dimension() const {
  if (is_law_of_labels() && operands.size() >= 2) {
    return &operands[operands.size() - 2];
  }
  const bool sums_distances = is_kernel() && name.text != "periodic" && operands.size() == 2;
  return is_reduction() || sums_distances ? operands.data() : nullptr;
}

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
  for (const Expression& operand : expression.operands) {
    if (&operand != expression.bound_dimension()) {
      for_each_reference(operand, visit);
    }
  }
}

std::vector<const Statement*> Statement::sides() const {
  return otherwise.empty() ? std::vector{this} : std::vector{this, otherwise.data()};
}

std::vector<const Expression*> Statement::expressions() const {
  std::vector all{&value};
  for (const Expression& bound : bounds) {
    all.push_back(&bound);
  }
  for (const auto* clause : {&censored_below, &censored_above, &weight, &kernel}) {
    if (clause->has_value()) {
      all.push_back(&**clause);
    }
  }
  return all;
}

bool Statement::ends_in_flat() const {
  return kind == Kind::Random && !otherwise.empty() && otherwise[0].value.name.text == "flat";
}

void for_each_part(const Expression& expression, const Visit& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) {
    for_each_part(operand, visit);
  }
}

const Name* first_lag(const Statement& side) {
  const Name* found = nullptr;
  for (const Expression* expression : side.expressions()) {
    for_each_part(*expression, [&](const Expression& part) {
      for (const Name& subscript : part.subscripts) {
        found = found == nullptr && !subscript.lag.empty() ? &subscript : found;
      }
    });
  }
  return found;
}

void for_each_reference(const Statement& statement, const Visit& visit) {
  for (const Statement* side : statement.sides()) {
    for (const Expression* expression : side->expressions()) {
      for_each_reference(*expression, visit);
    }
  }
  if (!statement.correlation.text.empty()) {
    visit({Expression::Kind::Reference, statement.correlation});
  }
}

}  // namespace cenote::ast
