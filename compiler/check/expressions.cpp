#include <algorithm>

#include "compiler/check/check.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"
#include "compiler/ir/functions.h"

namespace cenote {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

class ExpressionChecker {
 public:
  ExpressionChecker(const Model& model, std::vector<std::string> scope)
      : model_(model), scope_(std::move(scope)) {}

  void check(const Expression& expression) {
    if (expression.kind == Kind::Label) {
      throw messages::label_as_number(expression.name);
    }
    if (expression.kind == Kind::IsLabel) {
      check_comparison(expression);
    } else if (expression.kind == Kind::Reference) {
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

  void check_random(const ast::Statement& statement) {
    for (const Expression* argument : Law(statement).arguments) {
      check(*argument);
    }
    for (const auto* limit : {&statement.censored_below, &statement.censored_above}) {
      if (limit->has_value()) {
        check(**limit);
      }
    }
  }

 private:
  const Symbol& symbol_named(const ast::Name& name) const {
    const Symbol* symbol = model_.find(name.text);
    if (symbol != nullptr && !symbol->is_dimension()) {
      return *symbol;
    }
    const std::vector<std::string> dimensions = dimension_names(model_);
    if (std::ranges::find(dimensions, name.text) != dimensions.end()) {
      throw messages::dimension_as_number(name);
    }
    std::vector<std::string> known;
    for (const Symbol& other : model_.symbols) {
      if (!other.is_dimension()) {
        known.push_back(other.name());
      }
    }
    throw messages::unknown_name(name, known);
  }

  void check_reference(const Expression& reference) const {
    const Symbol& symbol = symbol_named(reference.name);
    const std::vector<ast::Name>& written = reference.subscripts;
    const std::vector<std::string> dimensions = symbol.written_dimensions();
    std::span<const std::string> expected = dimensions;
    // A column's `row` goes without saying.
    if (symbol.is_column() && symbol.is_per_row() && written.size() + 1 == expected.size()) {
      require_in_scope(reference.name, row_dimension);
      expected = expected.subspan(1);
    }
    if (written.size() != expected.size()) {
      throw messages::wrong_subscripts(reference.name, symbol);
    }
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (written[i].is_label) {
        check_label(written[i], expected[i]);
      } else if (written[i].text == expected[i]) {
        require_in_scope(written[i], expected[i]);
      } else {
        throw messages::wrong_subscripts(written[i], symbol);
      }
    }
  }

  void check_comparison(const Expression& comparison) const {
    require_dimension(model_, comparison.name);
    require_in_scope(comparison.name, comparison.name.text);
    check_label(comparison.subscripts[0], comparison.name.text);
  }

  /// The labels of a factor or a block wait for the table.
  void check_label(const ast::Name& label, const std::string& dimension) const {
    if (dimension == row_dimension) {
      throw messages::rows_have_no_labels(label);
    }
    const Symbol* symbol = model_.find(dimension);
    if (symbol != nullptr && symbol->kind == Symbol::Kind::Dimension) {
      position_of_label(label, dimension, symbol->labels());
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
    if (function == nullptr && std::ranges::count(law_names(), call.name.text) > 0) {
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

std::size_t position_of_label(const ast::Name& label, const std::string& dimension,
                              const std::vector<std::string>& labels) {
  const auto found = std::ranges::find(labels, label.text);
  if (found == labels.end()) {
    throw messages::unknown_label(label, dimension, labels);
  }
  return found - labels.begin();
}

void check_expressions(const Model& model) {
  for (const Symbol& symbol : model.symbols) {
    const bool is_matrix = is_correlation_matrix(symbol.statement);
    ExpressionChecker checker(model, is_matrix ? std::vector<std::string>() : symbol.dimensions);
    if (symbol.kind == Symbol::Kind::Definition) {
      checker.check(symbol.statement.value);
    }
    if (symbol.kind == Symbol::Kind::Parameter) {
      checker.check_random(symbol.statement);
    }
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    ExpressionChecker(model, {row_dimension}).check_random(likelihood);
  }
}

}  // namespace cenote
