#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/format.h>

#include "report/explain/infix.h"
#include "report/explain/notation.h"
#include "support/text.h"

namespace cenote {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

/// Nothing in it is a command.
std::string as_text(std::string_view text) {
  std::string safe;
  for (const char character : printable(text)) {
    if (std::string_view("\\^~<>|\"").find(character) != std::string_view::npos) {
      safe += fmt::format("\\texttt{{\\char{}}}", static_cast<int>(character));
    } else {
      safe.append(std::string_view("#$%&_{}").find(character) != std::string_view::npos ? "\\" : "")
          .push_back(character);
    }
  }
  return "\\text{" + safe + "}";
}

std::string word(const std::string& name) {
  static const std::vector<std::string> greek = split(
      "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
      "upsilon phi chi psi omega",
      ' ');
  static const std::vector<std::string> letters =
      split("α β γ δ ε ζ η θ ι κ λ μ ν ξ π ρ σ τ υ φ χ ψ ω", ' ');
  for (std::size_t i = 0; i < greek.size(); ++i) {
    if (name == greek[i] || name == letters[i]) {
      return "\\" + greek[i];
    }
  }
  return name.size() == 1 ? name : as_text(name);
}

std::string formula(const Expression& expression);

/// `beta_mu[option]` is a beta with mu above it and option below. `variables` are the subscripts
/// that are parameters.
std::string variable(const ast::Name& name, const std::vector<ast::Name>& subscripts,
                     std::span<const Expression> variables = {}) {
  const std::size_t bar = name.text.find('_');
  const bool has_suffix = bar != std::string::npos && bar > 0 && bar + 1 < name.text.size();
  std::string text = has_suffix         ? fmt::format("{}^{{{}}}", word(name.text.substr(0, bar)),
                                                      word(name.text.substr(bar + 1)))
                     : name.text == "_" ? "\\_"
                                        : word(name.text);
  std::vector<std::string> below;
  below.reserve(subscripts.size());
  auto next = variables.begin();
  for (const ast::Name& it : subscripts) {
    below.push_back(it.is_variable ? formula(*next++)
                                   : as_text(it.is_label ? "``" + it.text + "''" : it.text) +
                                         (it.lag.empty() ? "" : " - " + as_text(it.lag)));
  }
  return below.empty() ? text : fmt::format("{}_{{{}}}", text, join(below, ",\\,"));
}

std::string bracketed(const std::string& text) { return "\\left(" + text + "\\right)"; }

std::string operation(const Expression& expression) {
  static const std::map<std::string, std::string> symbols = {
      {"*", "\\cdot"}, {"<=", "\\le"}, {">=", "\\ge"}, {"==", "="}, {"!=", "\\ne"}};
  const std::string& symbol = expression.name.text;
  const auto operand = [&](std::size_t i) {
    const Expression& it = expression.operands[i];
    const bool would_mislead = i == 0 && precedence_of(expression) > 1 &&
                               (it.is_reduction() || (symbol == "^" && it.kind == Kind::Reference &&
                                                      it.name.text.find('_') != std::string::npos));
    return needs_brackets(expression, i) || would_mislead ? bracketed(formula(it)) : formula(it);
  };
  if (expression.operands.size() == 1) {
    return symbol + operand(0);
  }
  if (symbol == "/") {
    return fmt::format("\\frac{{{}}}{{{}}}", formula(expression.operands[0]),
                       formula(expression.operands[1]));
  }
  if (symbol == "^") {
    return fmt::format("{{{}}}^{{{}}}", operand(0), formula(expression.operands[1]));
  }
  const std::string text = fmt::format(
      "{} {} {}", operand(0), symbols.contains(symbol) ? symbols.at(symbol) : symbol, operand(1));
  return precedence_of(expression) == 0 ? "[" + text + "]" : text;
}

std::string call(const Expression& expression) {
  const std::string& name = expression.name.text;
  std::vector<std::string> operands(expression.operands.size());
  std::ranges::transform(expression.operands, operands.begin(), formula);
  if (expression.is_reduction()) {
    return fmt::format(
        "{}_{{{}}} {}", name == "sum" ? "\\sum" : "\\operatorname*{mean}",
        as_text(expression.operands[0].name.text),
        precedence_of(expression.operands[1]) < 2 ? bracketed(operands[1]) : operands[1]);
  }
  if (name == "sqrt") {
    return "\\sqrt{" + operands[0] + "}";
  }
  if (name == "abs") {
    return "\\left|" + operands[0] + "\\right|";
  }
  return "\\operatorname{" + join(split(name, '_'), "\\_") + "}" +
         bracketed(join(operands, ",\\ "));
}

std::string number(double value) {
  if (std::isinf(value)) {
    return "\\infty";
  }
  const std::vector<std::string> parts = split(fmt::format("{}", value), 'e');
  return parts.size() == 1 ? parts[0]
                           : fmt::format("{{{} \\times 10^{{{}}}}}", parts[0], std::stoi(parts[1]));
}

std::string formula(const Expression& expression) {
  switch (expression.kind) {
    case Kind::Number:
      return number(expression.number);
    case Kind::IsLabel:
      return fmt::format("[{} = {}]",
                         expression.operands.empty() ? as_text(expression.name.text)
                                                     : formula(expression.operands[0]),
                         as_text("``" + expression.subscripts[0].text + "''"));
    case Kind::Call:
      return call(expression);
    case Kind::Operator:
      return operation(expression);
    default:
      return variable(expression.name, expression.subscripts, expression.operands);
  }
}

std::string right_side(const ast::Statement& statement) {
  std::string text = formula(statement.value);
  if (!statement.bounds.empty()) {
    text += fmt::format(R"~(\ \text{{in}}\ ({},\ {}))~", formula(statement.bounds[0]),
                        formula(statement.bounds[1]));
  }
  if (statement.censored_below) {
    text += R"(\ \text{censored below}\ )" + formula(*statement.censored_below);
  }
  if (statement.censored_above) {
    text += R"(\ \text{censored above}\ )" + formula(*statement.censored_above);
  }
  if (!statement.correlation.text.empty()) {
    text += R"(\ \text{correlated by}\ )" + variable(statement.correlation, {});
  }
  if (statement.kernel) {
    text += R"(\ \text{correlated by}\ )" + formula(*statement.kernel);
    text += statement.within.text.empty() ? ""
                                          : R"(\ \text{within}\ )" + as_text(statement.within.text);
  }
  if (statement.is_increasing) {
    text += R"(\ \text{increasing})";
  }
  if (statement.weight) {
    text += R"(\ \text{weighted by}\ )" + formula(*statement.weight);
  }
  for (const ast::Statement& side : statement.otherwise) {
    text += R"(\ \text{else}\ )" + right_side(side);
  }
  return text;
}

std::string equation(const ast::Statement& statement) {
  return fmt::format("  {} &{} {}", variable(statement.name, statement.subscripts),
                     statement.kind == ast::Statement::Kind::Random ? "\\sim" : "=",
                     right_side(statement));
}

}  // namespace

std::string as_latex(const Model& model) {
  std::vector<std::string> lines;
  for (const ast::Statement* statement : statements_downwards(model)) {
    lines.push_back(equation(*statement));
  }
  for (const Symbol* constant : model.all(Symbol::Kind::Constant)) {
    lines.push_back(equation(constant->statement));
  }
  return "\\begin{align*}\n" + join(lines, " \\\\\n") + "\n\\end{align*}\n";
}

}  // namespace cenote
