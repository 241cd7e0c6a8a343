#include <algorithm>

#include "compiler/check/check.h"
#include "compiler/check/functions.h"
#include "compiler/check/law.h"
#include "compiler/check/messages.h"
#include "compiler/ir/functions.h"
#include "support/text.h"

namespace cenote {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

class ExpressionChecker {
 public:
  ExpressionChecker(const Model& model, std::vector<std::string> scope)
      : model_(model), scope_(std::move(scope)), left_side_(scope_.size()) {}

  void check(const Expression& expression) {
    if (expression.kind == Kind::Label) {
      throw messages::label_as_number(expression.name);
    }
    if (expression.kind == Kind::IsLabel) {
      check_comparison(expression);
    } else if (expression.kind == Kind::Level) {
      check_level_as_number(expression.name);
    } else if (compares_levels(model_, expression)) {
      check_levels_compared(expression);
    } else if (expression.kind == Kind::Reference) {
      check_reference(expression);
      require_numbers(expression.name, model_.dimension_of_value(expression));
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

  void check(const ast::Statement& statement) {
    for (const ast::Statement* side : statement.sides()) {
      if (side->kind == ast::Statement::Kind::Random) {
        check_law(*side);
      } else {
        check(side->value);
      }
      if (side->kernel) {
        check_kernel(*side->kernel);
      }
      for (const auto* clause : {&side->censored_below, &side->censored_above, &side->weight}) {
        if (clause->has_value()) {
          check(**clause);
        }
      }
    }
    check_else(statement);
  }

 private:
  void check_law(const ast::Statement& side) {
    const Expression* bound = side.value.bound_dimension();
    for (const Expression* argument : Law(side).arguments) {
      if (bound != nullptr && argument == &side.value.operands.back()) {
        check_within(bound->name, *argument);
      } else {
        check(*argument);
      }
    }
  }

  void check_kernel(const Expression& kernel) {
    if (kernel.kind == Kind::Operator && kernel.name.text == "*") {
      check_kernel(kernel.operands[0]);
      check_kernel(kernel.operands[1]);
      return;
    }
    if (!kernel.is_kernel()) {
      throw messages::not_a_kernel(kernel.name, ast::kernel_names());
    }
    const Expression* bound = kernel.bound_dimension();
    const std::size_t expected = bound != nullptr || kernel.name.text == "periodic" ? 2 : 1;
    if (kernel.operands.size() != expected || (bound != nullptr && !bound->is_bare_name())) {
      throw messages::malformed_kernel(kernel.name);
    }
    if (bound != nullptr) {
      check_within(bound->name, kernel.operands[1]);
      return;
    }
    for (const Expression& operand : kernel.operands) {
      check(operand);
    }
  }

  void check_within(const ast::Name& dimension, const Expression& body) {
    require_dimension(model_, {model_.base_of(dimension.text), dimension.span});
    scope_.push_back(dimension.text);
    check(body);
    scope_.pop_back();
  }

  /// The labels of a factor or a block wait for the table.
  void require_numbers(const ast::Name& place, const std::string& dimension) const {
    const Symbol* symbol = model_.find(dimension);
    if (symbol != nullptr && symbol->kind == Symbol::Kind::Dimension) {
      numbers_of_labels(place, symbol->labels());
    }
  }

  /// Returns the dimension of its labels.
  std::string check_label_value(const Expression& reference) const {
    check_reference(reference);
    const std::string dimension = model_.dimension_of_value(reference);
    if (dimension.empty()) {
      throw messages::value_is_no_label(reference.name);
    }
    return dimension;
  }

  static void check_else(const ast::Statement& statement) {
    const ast::Name* lag = first_lag(statement);
    if (statement.otherwise.empty()) {
      if (lag != nullptr) {
        throw messages::lag_needs_else(*lag, statement.kind == ast::Statement::Kind::Random);
      }
    } else if (lag == nullptr) {
      throw messages::else_needs_lag(statement.otherwise[0].value.name);
    } else if (const ast::Name* other = first_lag(statement.otherwise[0])) {
      throw messages::lag_after_else(*other);
    }
  }

  void check_level_as_number(const ast::Name& name) const {
    if (!model_.is_ordered(name.text)) {
      throw messages::dimension_as_number(name, model_.is_factor(name.text));
    }
    require_in_scope(name, name.text);
    require_numbers(name, model_.base_of(name.text));
  }

  void check_levels_compared(const Expression& comparison) const {
    for (const Expression& level : comparison.operands) {
      if (level.kind == Kind::Level) {
        require_in_scope(level.name, level.name.text);
      } else {
        check_reference(level);
      }
      const std::string dimension = model_.dimension_of_value(level);
      if (comparison.name.text != "==" && comparison.name.text != "!=" &&
          !model_.is_ordered(dimension)) {
        throw messages::not_ordered(level.name, dimension);
      }
    }
  }

  void check_lag(const ast::Name& subscript) const {
    constexpr std::size_t most_lags = 100;
    if (!model_.is_ordered(subscript.text)) {
      throw messages::not_ordered(subscript, model_.base_of(subscript.text));
    }
    const std::span in_sums = std::span(scope_).subspan(left_side_);
    if (std::ranges::count(in_sums, *model_.resolve(subscript.text, scope_)) > 0) {
      throw messages::lag_in_sum(subscript);
    }
    const std::size_t lags = model_.lags_of(subscript).size();
    if (lags == 0 || lags > most_lags) {
      throw messages::unsound_lag(subscript, most_lags);
    }
    if (model_.find(subscript.lag) != nullptr) {
      require_in_scope({subscript.lag, subscript.span}, subscript.lag);
      if (std::ranges::count(scope_, subscript.lag) > 1) {
        throw messages::lag_is_subscript(subscript);
      }
    }
  }

  const Symbol& symbol_named(const ast::Name& name) const {
    const Symbol* symbol = model_.find(name.text);
    if (symbol != nullptr && !symbol->is_dimension()) {
      return *symbol;
    }
    const std::vector<std::string> dimensions = dimension_names(model_);
    if (std::ranges::find(dimensions, name.text) != dimensions.end()) {
      throw messages::dimension_as_number(
          name, model_.is_factor(name.text) && !model_.is_ordered(name.text));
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
    if (symbol.is_column() && expected[0] == row_dimension &&
        written.size() + 1 == expected.size()) {
      require_in_scope(reference.name, row_dimension);
      expected = expected.subspan(1);
    }
    if (written.size() != expected.size()) {
      throw messages::wrong_subscripts(reference.name, symbol);
    }
    auto variable = reference.operands.begin();
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (written[i].is_label) {
        check_label(written[i], expected[i]);
      } else if (written[i].is_variable) {
        if (const std::string given = check_label_value(*variable++); given != expected[i]) {
          throw messages::labels_of_another(written[i], given, expected[i]);
        }
      } else if (model_.base_of(written[i].text) == expected[i]) {
        require_in_scope(written[i], written[i].text);
      } else {
        throw messages::wrong_subscripts(written[i], symbol);
      }
      if (!written[i].lag.empty()) {
        check_lag(written[i]);
        if (std::ranges::count(dimensions, written[i].lag) > 0) {
          throw messages::lag_is_subscript(written[i]);
        }
      }
    }
  }

  void check_comparison(const Expression& comparison) const {
    if (!comparison.operands.empty()) {
      check_label(comparison.subscripts[0], check_label_value(comparison.operands[0]));
      return;
    }
    const std::string dimension = model_.base_of(comparison.name.text);
    require_dimension(model_, {dimension, comparison.name.span});
    require_in_scope(comparison.name, comparison.name.text);
    check_label(comparison.subscripts[0], dimension);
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
    if (call.operands.size() != 2 || !call.operands[0].is_bare_name()) {
      throw messages::malformed_reduction(call.name);
    }
    check_within(call.operands[0].name, call.operands[1]);
  }

  static void check_function(const Expression& call) {
    const ir::Function* function = ir::find_function(call.name.text);
    if (function == nullptr && std::ranges::count(law_names(), call.name.text) > 0) {
      throw messages::distribution_as_function(call.name);
    }
    if (call.is_kernel()) {
      throw messages::kernel_as_function(call.name);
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
  std::size_t left_side_;  // how many of the scope's dimensions it gave
};

bool takes_labels(const Model& model, const ast::Name& name) {
  return !name.is_label && name.lag.empty() && model.find(name.text) != nullptr &&
         !model.at(name.text).label_dimension().empty();
}

/// Only the model tells the `z` of `mu[z]` from a dimension.
void mark_label_values(Expression& part, const Model& model) {
  if (part.kind == Kind::IsLabel && part.operands.empty() && takes_labels(model, part.name)) {
    part.operands.push_back({Kind::Reference, part.name});
  }
  auto next = part.operands.begin();
  for (ast::Name& subscript : part.subscripts) {
    if (!subscript.is_variable && takes_labels(model, subscript)) {
      next = part.operands.insert(next, {Kind::Reference, subscript});
      subscript.is_variable = true;
    }
    next += subscript.is_variable ? 1 : 0;
  }
}

void mark_levels_in(Expression& part, const Model& model,
                    const std::vector<std::string>& dimensions) {
  if (part.is_bare_name() && std::ranges::count(dimensions, model.base_of(part.name.text)) > 0) {
    part.kind = Kind::Level;
  }
  mark_label_values(part, model);
  for (Expression& operand : part.operands) {
    if (&operand != part.bound_dimension()) {
      mark_levels_in(operand, model, dimensions);
    }
  }
}

}  // namespace

std::size_t position_of_label(const ast::Name& label, const std::string& dimension,
                              const std::vector<std::string>& labels) {
  const auto found = std::ranges::find(labels, label.text);
  if (found == labels.end()) {
    throw messages::unknown_label(label, dimension, labels);
  }
  return found - labels.begin();
}

std::vector<double> numbers_of_labels(const ast::Name& dimension,
                                      const std::vector<std::string>& labels) {
  std::vector<double> numbers;
  for (const std::string& label : labels) {
    const std::optional<double> number = parse_number(label);
    if (!number) {
      throw messages::label_is_no_number(dimension, label);
    }
    numbers.push_back(*number);
  }
  return numbers;
}

bool compares_levels(const Model& model, const Expression& expression) {
  const std::vector<Expression>& sides = expression.operands;
  return expression.kind == Kind::Operator &&
         expression.name.text.find_first_of("<=>") != std::string::npos &&
         !model.dimension_of_value(sides[0]).empty() &&
         model.dimension_of_value(sides[0]) == model.dimension_of_value(sides[1]);
}

void mark_levels(Model& model) {
  const std::vector<std::string> dimensions = dimension_names(model);
  const auto mark = [&](Expression& root) { mark_levels_in(root, model, dimensions); };
  for (Symbol& symbol : model.symbols) {
    if (symbol.statement.is_variable()) {
      change_expressions(symbol.statement, mark);
    }
  }
  for (ast::Statement& likelihood : model.likelihoods) {
    change_expressions(likelihood, mark);
  }
}

void check_expressions(const Model& model) {
  for (const Symbol& symbol : model.symbols) {
    const bool is_matrix = is_correlation_matrix(symbol.statement);
    if (symbol.statement.is_variable()) {
      ExpressionChecker(model, is_matrix ? std::vector<std::string>() : symbol.dimensions)
          .check(symbol.statement);
    }
  }
  for (const ast::Statement& likelihood : model.likelihoods) {
    ExpressionChecker(model, {row_dimension}).check(likelihood);
  }
}

}  // namespace cenote
