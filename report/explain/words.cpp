#include <algorithm>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "report/explain/infix.h"
#include "report/explain/notation.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

using ast::Expression;
using ast::Statement;
using Kind = Expression::Kind;

template <typename Items, typename Text>
std::string listed(const Items& items, std::string_view separator, const Text& text_of) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), text_of);
  return join(texts, separator);
}

std::string spelt(const ast::Name& name) {
  return name.is_label ? '"' + printable(name.text) + '"'
                       : name.text + (name.lag.empty() ? "" : " - " + name.lag);
}

/// `variables` are the subscripts that are parameters.
std::string subscripted(const ast::Name& name, const std::vector<ast::Name>& subscripts,
                        std::span<const Expression> variables = {}) {
  std::vector<std::string> texts;
  texts.reserve(subscripts.size());
  auto variable = variables.begin();
  for (const ast::Name& subscript : subscripts) {
    texts.push_back(subscript.is_variable ? as_pool(*variable++) : spelt(subscript));
  }
  return name.text + (texts.empty() ? "" : "[" + join(texts, ", ") + "]");
}

std::string describe_labels(const Expression& call) {
  const std::string last = as_pool(call.operands.back());
  if (labels_by(call) == ir::LabelsBy::CutPoints) {
    return fmt::format("the label between whose cut points, {}, lies {} plus logistic noise", last,
                       as_pool(call.operands[0]));
  }
  return fmt::format("a label of {}, with a chance in proportion to {}",
                     call.bound_dimension()->name.text,
                     labels_by(call) == ir::LabelsBy::Weights ? last : "exp(" + last + ")");
}

std::string describe_distribution(const Expression& call) {
  const std::string& name = call.name.text;
  if (call.is_law_of_labels()) {
    return describe_labels(call);
  }
  if (name == "point") {
    return "exactly " + as_pool(call.operands[0]);
  }
  const ir::Distribution& distribution = *Law(Statement{.value = call}).distribution;
  if (!distribution.parts.empty()) {
    return fmt::format("with probability {} {}, and otherwise {}", as_pool(call.operands[0]),
                       describe_distribution(call.operands[1]),
                       describe_distribution(call.operands[2]));
  }
  if (call.operands.empty()) {
    return distribution.is_unbounded() ? "any number, with none preferred"
                                       : "any positive number, with none preferred";
  }
  const std::vector<std::string> roles = distribution.argument_names();
  std::vector<std::string> arguments(roles.size());
  for (std::size_t i = 0; i < roles.size(); ++i) {
    arguments[i] = roles[i] + " " + as_pool(call.operands[i]);
  }
  return fmt::format("drawn from {} with {}", name, join(arguments, " and "));
}

std::string describe_random(const Statement& statement) {
  std::string text = describe_distribution(statement.value);
  if (!statement.bounds.empty()) {
    text += fmt::format(", kept between {} and {}", as_pool(statement.bounds[0]),
                        as_pool(statement.bounds[1]));
  }
  if (is_correlation_matrix(statement)) {
    text += ": a correlation matrix";
  }
  if (draw_shape_of(statement) == ir::DrawShape::Simplex) {
    text += ": shares that sum to 1 over " + statement.subscripts.back().text;
  }
  if (!statement.correlation.text.empty()) {
    text += ", correlated by " + statement.correlation.text;
  }
  if (statement.kernel) {
    text +=
        fmt::format(", as a Gaussian process over {} with the correlation {}{}",
                    statement.subscripts[0].text, as_pool(*statement.kernel),
                    statement.within.text.empty() ? "" : " within each " + statement.within.text);
  }
  if (statement.is_increasing) {
    text += ", and increasing along " + statement.subscripts.back().text;
  }
  if (statement.weight) {
    text += ", weighted by " + as_pool(*statement.weight);
  }
  if (statement.censored_above) {
    text += fmt::format("; a value of {} or more only says \"at least that\"",
                        as_pool(*statement.censored_above));
  }
  if (statement.censored_below) {
    text += fmt::format("; a value of {} or less only says \"at most that\"",
                        as_pool(*statement.censored_below));
  }
  return text;
}

std::string describe_side(const Statement& side) {
  return side.kind == Statement::Kind::Random ? describe_random(side) : as_pool(side.value);
}

std::string describe_variable(const Model& model, const Statement& statement) {
  const Symbol& symbol = model.at(statement.name.text);
  std::vector<std::string> scope =
      symbol.has_cells() ? symbol.written_dimensions() : symbol.dimensions;
  if (is_correlation_matrix(statement)) {
    scope.clear();
  }
  std::string text =
      fmt::format("{}{} is {}.", scope.empty() ? "" : "For each " + join(scope, " and ") + ", ",
                  subscripted(statement.name, statement.subscripts), describe_side(statement));
  if (statement.otherwise.empty()) {
    return text;
  }
  const bool is_held = statement.ends_in_flat() && symbol.is_column();
  return fmt::format("{} Where a lag reaches before the first level, it {}.", text,
                     is_held ? "has no term" : "is " + describe_side(statement.otherwise[0]));
}

std::string describe_order(const Statement& factor) {
  switch (factor.order) {
    case Statement::Order::None:
      return "";
    case Statement::Order::ByLabel:
      return ", in the order of its labels";
    case Statement::Order::AsListed:
      return ", in the order " + listed(factor.labels, ", ", spelt);
    default:
      return ", in the order of " + spelt(factor.order_column);
  }
}

std::string describe_transforms(const Statement& statement) {
  return statement.transforms.empty()
             ? ""
             : ", after " + listed(statement.transforms, ", then ", [](const ast::Transform& step) {
                 return step.name.text +
                        (step.factor.text.empty() ? "" : " within each " + step.factor.text);
               });
}

std::string describe_declaration(const Symbol& symbol) {
  const Statement& statement = symbol.statement;
  switch (symbol.kind) {
    case Symbol::Kind::Factor:
      return statement.is_combination()
                 ? "each combination of " + listed(statement.parents, " and ", spelt) +
                       " that occurs"
                 : "a label of each row" +
                       (statement.is_nested() ? ", and lies in one " + statement.parents[0].text
                                              : "") +
                       describe_order(statement) +
                       (statement.is_optional ? ", or has one level if the table lacks it" : "");
    case Symbol::Kind::Dimension:
      return "one of " + listed(statement.labels, ", ", spelt);
    case Symbol::Kind::Data:
      return "a number of each " + join(symbol.written_dimensions(), " and ") +
             describe_transforms(statement) +
             (statement.is_optional ? ", which may be missing" : "");
    case Symbol::Kind::Block:
      return "a column for each " + symbol.dimensions[1] +
             (symbol.is_derived() ? ": " + as_pool(statement.value)
                                  : describe_transforms(statement));
    default:
      return fmt::format("{}, unless {} changes it", statement.value.number, option::set.name());
  }
}

void add_tree(const Expression& node, std::size_t depth, std::string& text) {
  constexpr std::array kinds{"number", "label", "name", "comparison", "call", "operator", "level"};
  text += fmt::format("{:{}}{} {}\n", "", 2 * depth, kinds[static_cast<std::size_t>(node.kind)],
                      node.operands.empty() ? as_pool(node) : node.name.text);
  for (const Expression& operand : node.operands) {
    add_tree(operand, depth + 1, text);
  }
}

void add_tree(const Statement& statement, std::string& text) {
  constexpr std::array kinds{"use",     "factor", "dim",    "data",
                             "columns", "const",  "random", "definition"};
  text += fmt::format("{} {}\n", kinds[static_cast<std::size_t>(statement.kind)],
                      subscripted(statement.name, statement.subscripts));
  for (const ast::Name& parent : statement.parents) {
    text += "  parent " + parent.text + "\n";
  }
  for (const ast::Name& label : statement.labels) {
    text += "  label " + spelt(label) + "\n";
  }
  for (const auto& [name, factor] : statement.transforms) {
    text += fmt::format("  transform {}{}\n", name.text,
                        factor.text.empty() ? "" : " by " + factor.text);
  }
  if (!statement.value.name.text.empty()) {
    add_tree(statement.value, 1, text);
  }
  const auto add_clause = [&](const char* role, const Expression& value) {
    add_tree(value, 2, text += fmt::format("  {}\n", role));
  };
  for (const Expression& bound : statement.bounds) {
    add_clause("bound", bound);
  }
  if (statement.censored_below) {
    add_clause("censored below", *statement.censored_below);
  }
  if (statement.censored_above) {
    add_clause("censored above", *statement.censored_above);
  }
  if (!statement.correlation.text.empty()) {
    text += "  correlated by " + statement.correlation.text + "\n";
  }
  if (statement.kernel) {
    add_clause("correlated by", *statement.kernel);
    text += statement.within.text.empty() ? "" : "  within " + statement.within.text + "\n";
  }
  if (statement.is_increasing) {
    text += "  increasing\n";
  }
  if (statement.weight) {
    add_clause("weighted by", *statement.weight);
  }
  for (const Statement& side : statement.otherwise) {
    add_tree(side, text += "else ");
  }
}

}  // namespace

std::string as_pool(const Expression& expression) {
  const auto operand = [&](std::size_t i) {
    return needs_brackets(expression, i) ? "(" + as_pool(expression.operands[i]) + ")"
                                         : as_pool(expression.operands[i]);
  };
  const std::string& name = expression.name.text;
  switch (expression.kind) {
    case Kind::Number:
      return fmt::format("{}", expression.number);
    case Kind::IsLabel:
      return (expression.operands.empty() ? name : as_pool(expression.operands[0])) +
             " == " + spelt(expression.subscripts[0]);
    case Kind::Call:
      return name + "(" + listed(expression.operands, ", ", as_pool) + ")";
    case Kind::Operator:
      return expression.operands.size() == 1
                 ? name + operand(0)
                 : fmt::format("{} {} {}", operand(0), name, operand(1));
    default:
      return expression.name.is_label
                 ? spelt(expression.name)
                 : subscripted(expression.name, expression.subscripts, expression.operands);
  }
}

std::vector<const Statement*> statements_downwards(const Model& model) {
  std::vector<const Statement*> statements;
  statements.reserve(model.likelihoods.size() + model.evaluation_order.size());
  for (const Statement& likelihood : model.likelihoods) {
    statements.push_back(&likelihood);
  }
  for (std::size_t i = model.evaluation_order.size(); i-- > 0;) {
    statements.push_back(&model.at(model.evaluation_order[i]).statement);
  }
  return statements;
}

std::string in_words(const Model& model) {
  std::string text;
  for (const Symbol& symbol : model.symbols) {
    if (!symbol.statement.is_variable()) {
      text += fmt::format("{} is {}.\n", symbol.name(), describe_declaration(symbol));
    }
  }
  text += text.empty() ? "" : "\n";
  for (const Statement* statement : statements_downwards(model)) {
    text += describe_variable(model, *statement) + "\n";
  }
  for (const Symbol& symbol : model.symbols) {
    if (!symbol.imputed_column.empty()) {
      text += fmt::format("The missing cells of {} are the parameter {}.\n", symbol.imputed_column,
                          symbol.name());
    }
  }
  return text;
}

std::string as_tree(const Model& model) {
  std::string text;
  for (const Symbol& symbol : model.symbols) {
    if (symbol.imputed_column.empty()) {
      add_tree(symbol.statement, text);
    }
  }
  for (const Statement& likelihood : model.likelihoods) {
    add_tree(likelihood, text);
  }
  return text;
}

}  // namespace cenote
