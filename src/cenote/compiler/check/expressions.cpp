#include <algorithm>
#include <optional>

#include "cenote/compiler/check/check.h"
#include "cenote/compiler/check/messages.h"
#include "cenote/compiler/ir/distributions.h"
#include "cenote/compiler/ir/functions.h"

namespace cenote {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

std::optional<double> literal_value(const Expression& expression) {
  if (expression.kind == Kind::Number) {
    return expression.number;
  }
  if (expression.kind == Kind::Operator && expression.name.text == "-" &&
      expression.operands.size() == 1 && expression.operands[0].kind == Kind::Number) {
    return -expression.operands[0].number;
  }
  return std::nullopt;
}

class ExpressionChecker {
 public:
  ExpressionChecker(const Model& model, std::vector<std::string> scope)
      : model_(model), scope_(std::move(scope)) {}

  void check(const Expression& expression) {
    if (expression.kind == Kind::Label) {
      throw messages::label_as_number(expression.name);
    }
    if (expression.kind == Kind::Reference) {
      check_reference(expression);
    } else if (expression.is_reduction()) {
      check_reduction(expression);
    } else {
      if (expression.kind == Kind::Call) {
        check_function(expression);
      }
      for (const Expression& operand : expression.operands) {
        check(operand);
      }
    }
  }

  const ir::Distribution& check_distribution(const Expression& call) {
    const ir::Distribution* distribution = ir::find_distribution(call.name.text);
    if (distribution == nullptr) {
      throw messages::unknown_distribution(call.name, ir::distribution_names());
    }
    if (call.operands.size() != distribution->arguments.size()) {
      throw messages::wrong_argument_count(call, distribution->argument_names());
    }
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      check(call.operands[i]);
      const std::optional<double> value = literal_value(call.operands[i]);
      if (value && !ir::contains(distribution->arguments[i].range, *value)) {
        throw messages::invalid_argument(call.operands[i].name, distribution->requirement(i),
                                         *value);
      }
    }
    return *distribution;
  }

 private:
  const Symbol& symbol_named(const ast::Name& name) const {
    const Symbol* symbol = model_.find(name.text);
    if (symbol != nullptr && symbol->kind != Symbol::Kind::Factor) {
      return *symbol;
    }
    const std::vector<std::string> dimensions = dimension_names(model_);
    if (std::ranges::find(dimensions, name.text) != dimensions.end()) {
      throw messages::dimension_as_number(name);
    }
    std::vector<std::string> known;
    for (const Symbol& other : model_.symbols) {
      if (other.kind != Symbol::Kind::Factor) {
        known.push_back(other.name());
      }
    }
    throw messages::unknown_name(name, known);
  }

  void check_reference(const Expression& reference) const {
    const Symbol& symbol = symbol_named(reference.name);
    const std::vector<ast::Name>& written = reference.subscripts;
    std::span<const std::string> expected = symbol.dimensions;
    // A column's `row` goes without saying.
    if (symbol.is_column() && symbol.is_per_row() && written.size() + 1 == expected.size()) {
      require_in_scope(reference.name, row_dimension);
      expected = expected.subspan(1);
    }
    if (written.size() != expected.size()) {
      throw messages::wrong_subscripts(reference.name, symbol);
    }
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (written[i].text != expected[i]) {
        throw messages::wrong_subscripts(written[i], symbol);
      }
      require_in_scope(written[i], expected[i]);
    }
  }

  void require_in_scope(const ast::Name& place, const std::string& dimension) const {
    if (!model_.resolve(dimension, scope_)) {
      throw messages::not_in_scope(place, dimension);
    }
  }

  void check_reduction(const Expression& call) {
    if (call.operands.size() != 2 || call.operands[0].kind != Kind::Reference ||
        !call.operands[0].subscripts.empty()) {
      throw messages::malformed_reduction(call.name);
    }
    require_dimension(model_, call.operands[0].name);
    scope_.push_back(call.operands[0].name.text);
    check(call.operands[1]);
    scope_.pop_back();
  }

  static void check_function(const Expression& call) {
    const ir::Function* function = ir::find_function(call.name.text);
    if (function == nullptr && ir::find_distribution(call.name.text) != nullptr) {
      throw messages::distribution_as_function(call.name);
    }
    if (function == nullptr) {
      throw messages::unknown_function(call.name, ir::function_names());
    }
    if (call.operands.size() != function->arguments.size()) {
      throw messages::wrong_argument_count(call, function->arguments);
    }
  }

  const Model& model_;
  std::vector<std::string> scope_;
};

}  // namespace

void check_expressions(const Model& model) {
  for (const Symbol& symbol : model.symbols) {
    const ast::Statement& statement = symbol.statement;
    ExpressionChecker checker(model, symbol.dimensions);
    if (symbol.kind == Symbol::Kind::Definition) {
      checker.check(statement.value);
    }
    if (symbol.kind == Symbol::Kind::Parameter &&
        checker.check_distribution(statement.value).is_discrete()) {
      throw messages::discrete_parameter(statement.value.name, statement.name);
    }
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    if (!ExpressionChecker(model, {row_dimension})
             .check_distribution(likelihood.value)
             .is_proper()) {
      throw messages::improper_likelihood(likelihood.value.name);
    }
  }
}

}  // namespace cenote
