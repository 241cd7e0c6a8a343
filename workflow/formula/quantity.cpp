#include "workflow/formula/quantity.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote::formula {
namespace {

struct UnaryFunction {
  std::string_view pool;  // with {} for the argument
  Precedence precedence;
  double (*apply)(double);
};

const std::map<std::string, UnaryFunction>& unary_functions() {
  using enum Precedence;
  static const std::map<std::string, UnaryFunction> all{
      {"log", {"log({})", Atom, [](double x) { return std::log(x); }}},
      {"log2", {"log({}) / log(2)", Product, [](double x) { return std::log2(x); }}},
      {"log10", {"log({}) / log(10)", Product, [](double x) { return std::log10(x); }}},
      {"log1p", {"log1p({})", Atom, [](double x) { return std::log1p(x); }}},
      {"exp", {"exp({})", Atom, [](double x) { return std::exp(x); }}},
      {"sqrt", {"sqrt({})", Atom, [](double x) { return std::sqrt(x); }}},
      {"abs", {"abs({})", Atom, [](double x) { return std::abs(x); }}}};
  return all;
}

struct BinaryOperator {
  Precedence precedence;
  std::function<double(double, double)> apply;
};

const std::map<std::string, BinaryOperator>& binary_operators() {
  using enum Precedence;
  static const std::map<std::string, BinaryOperator> all{
      {"==", {Comparison, std::equal_to()}},
      {"!=", {Comparison, std::not_equal_to()}},
      {"<", {Comparison, std::less()}},
      {"<=", {Comparison, std::less_equal()}},
      {">", {Comparison, std::greater()}},
      {">=", {Comparison, std::greater_equal()}},
      {"+", {Sum, std::plus()}},
      {"-", {Sum, std::minus()}},
      {"*", {Product, std::multiplies()}},
      {"/", {Product, std::divides()}},
      {"^", {Power, [](double x, double y) { return std::pow(x, y); }}}};
  return all;
}

/// For what users of R will try, where it cannot stand.
const std::map<std::string, std::string>& advice_on_functions() {
  static const std::string smooth = "for a curve, write s(x), or powers as in x + I(x^2)";
  static const std::string whole_term = "it is a whole term, and no part of another";
  static const std::string response = "it belongs to the response";
  static const std::map<std::string, std::string> all{
      {"poly", smooth},
      {"s", whole_term},
      {"gp", whole_term},
      {"ordered", response},
      {"bs", smooth},
      {"ns", smooth},
      {"C", "for another baseline, write relevel(f, 'label')"},
      {"factor", whole_term},
      {"as.factor", whole_term},
      {"relevel", whole_term},
      {"offset", whole_term},
      {"cbind", response},
      {"trials", response}};
  return all;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names{"I", "scale", "as.numeric", "dummy"};
  for (const auto& [name, function] : unary_functions()) {
    names.push_back(name);
  }
  return names;
}

UserError unknown_function(const ast::Name& name) {
  if (advice_on_functions().contains(name.text)) {
    return {name.span, fmt::format("{}() cannot stand here; {}", name.text,
                                   advice_on_functions().at(name.text))};
  }
  std::vector<std::string> known = function_names();
  known.insert(known.end(), {"factor", "relevel", "offset", "s", "gp"});
  const std::string suggestion = did_you_mean(name.text, known);
  return {name.span,
          fmt::format("formulas have no function {}{}", quote(name.text),
                      suggestion.empty() ? "; choose from " + join(known, ", ") : suggestion)};
}

/// Whether it is `f == "a"`, `f != "a"` or `dummy(f, "a")`.
bool tests_label(const Expression& test) {
  return (is_operator(test, "==") || is_operator(test, "!=") || is_call(test, "dummy")) &&
         test.operands.size() == 2 && test.operands[0].kind == Expression::Kind::Reference &&
         test.operands[1].kind == Expression::Kind::Label;
}

class Evaluator {
 public:
  explicit Evaluator(Frame& frame) : frame_(frame), table_(frame.table()) {}

  Quantity finite(const Expression& written) {
    const Expression& expression = without_brackets(written);
    Quantity result = any(expression);
    const auto bad =
        std::ranges::find_if(result.values, [](double x) { return !std::isfinite(x); });
    if (bad != result.values.end()) {
      throw UserError(expression.name.span,
                      fmt::format("{} is not a finite number at {}", quote(title_of(expression)),
                                  table_.place(bad - result.values.begin())));
    }
    return result;
  }

 private:
  Quantity any(const Expression& expression) {
    if (tests_label(expression)) {
      return label_test(expression);
    }
    switch (expression.kind) {
      case Expression::Kind::Number:
        return {expression.name.text, Precedence::Atom, Vector(table_.rows(), expression.number)};
      case Expression::Kind::Reference:
        return column(expression);
      case Expression::Kind::Call:
        return call(expression);
      case Expression::Kind::Operator:
        return expression.operands.size() == 1 ? sign(expression) : binary(expression);
      default:
        throw UserError(expression.name.span,
                        "a label can only follow a column and == or !=, as in I(f == 'a')");
    }
  }

  Quantity column(const Expression& reference) {
    const Column& cells = frame_.column(reference);
    if (has_labels(cells)) {
      throw UserError(
          reference.name.span,
          fmt::format("numbers are needed here, but the column {} has labels, such as {}",
                      quote(cells.name), quote(cells.cells[0])));
    }
    return {frame_.as_numbers(reference).name, Precedence::Atom,
            table_.measurements(cells.name).to_vector(), has_truth_values(cells)};
  }

  Quantity label_test(const Expression& test) {
    const Frame::Declared& factor = frame_.as_factor(test.operands[0]);
    const Levels levels = table_.levels(factor.column);
    const std::size_t wanted = position_among(levels.labels, test.operands[1]);
    const bool is_negated = is_operator(test, "!=");
    Vector values(table_.rows());
    std::ranges::transform(levels.of_row, values.begin(),
                           [&](std::size_t level) { return (level == wanted) != is_negated; });
    return {fmt::format("{} {} {}", factor.name,
                        is_negated ? "!=" : "==", as_string(levels.labels[wanted])),
            Precedence::Comparison, std::move(values), !is_call(test, "dummy")};
  }

  Quantity sign(const Expression& expression) {
    Quantity result = finite(expression.operands[0]);
    if (is_operator(expression, "-")) {
      std::ranges::transform(result.values, result.values.begin(), std::negate());
      return {"-" + result.at_least(Precedence::Power), Precedence::Sign, result.values};
    }
    result.is_truth = false;
    return result;
  }

  Quantity binary(const Expression& expression) {
    const std::string& symbol = expression.name.text;
    if (!binary_operators().contains(symbol)) {
      throw UserError(expression.name.span,
                      fmt::format("'{}' cannot stand inside a function", symbol));
    }
    const auto& [precedence, apply] = binary_operators().at(symbol);
    Quantity left = finite(expression.operands[0]);
    const Quantity right = finite(expression.operands[1]);
    std::ranges::transform(left.values, right.values, left.values.begin(), apply);
    const auto tighter = static_cast<Precedence>(static_cast<int>(precedence) + 1);
    const bool chains = precedence == Precedence::Sum || precedence == Precedence::Product;
    return {join({left.at_least(chains ? precedence : tighter), right.at_least(tighter)},
                 symbol == "^" ? symbol : " " + symbol + " "),
            precedence, std::move(left.values), precedence == Precedence::Comparison};
  }

  Quantity call(const Expression& expression) {
    const std::string& name = expression.name.text;
    if (std::ranges::count(function_names(), name) == 0) {
      throw unknown_function(expression.name);
    }
    if (name == "dummy") {
      throw UserError(expression.name.span, "dummy takes a column and a label: dummy(f, 'a')");
    }
    require_arguments(expression, 1, name + "(x)");
    Quantity argument = finite(expression.operands[0]);
    if (name == "I" || name == "as.numeric") {
      argument.is_truth = argument.is_truth && name == "I";
      return argument;
    }
    if (name == "scale") {
      return scaled(std::move(argument), expression);
    }
    const UnaryFunction& function = unary_functions().at(name);
    std::ranges::transform(argument.values, argument.values.begin(), function.apply);
    return {fmt::format(fmt::runtime(function.pool), argument.pool), function.precedence,
            std::move(argument.values)};
  }

  /// The program holds the mean and the sd as numbers, so new rows are scaled as these are.
  static Quantity scaled(Quantity argument, const Expression& call) {
    const Moments moments = moments_of(argument.values);
    if (moments.sd == 0) {
      throw UserError(call.name.span, "this is the same in every row, so it cannot be scaled");
    }
    const auto rows = static_cast<double>(argument.values.size());
    const double sd = moments.sd * std::sqrt(rows / (rows - 1));
    for (double& value : argument.values) {
      value = (value - moments.mean) / sd;
    }
    return {fmt::format("({} {} {}) / {}", argument.at_least(Precedence::Sum),
                        moments.mean < 0 ? '+' : '-', std::abs(moments.mean), sd),
            Precedence::Product, std::move(argument.values)};
  }

  Frame& frame_;
  const Table& table_;
};

}  // namespace

bool is_known_function(const std::string& name) {
  return advice_on_functions().contains(name) || std::ranges::count(function_names(), name) > 0;
}

void note_columns(const Expression& expression, Frame& frame) {
  if (expression.kind == Expression::Kind::Reference) {
    frame.will_read(expression, false);
  } else if (tests_label(expression)) {
    frame.will_read(expression.operands[0], true);
  } else if (expression.kind == Expression::Kind::Call &&
             std::ranges::count(function_names(), expression.name.text) == 0) {
    throw unknown_function(expression.name);
  } else if (is_operator(expression, "=")) {
    throw UserError(expression.operands[0].name.span, "this function takes no named argument here");
  } else {
    for (const Expression& operand : expression.operands) {
      note_columns(operand, frame);
    }
  }
}

Quantity evaluate(const Expression& expression, Frame& frame) {
  return Evaluator(frame).finite(expression);
}

std::size_t position_among(const std::vector<std::string>& labels, const Expression& label) {
  const auto found = std::ranges::find(labels, label.name.text);
  if (found == labels.end()) {
    throw UserError(label.name.span, fmt::format("the column has no label {}; it has {}",
                                                 quote(label.name.text), quote_all(labels)));
  }
  return found - labels.begin();
}

/// Around the first value, so that equal values have an sd of exactly 0.
Moments moments_of(const Vector& values) {
  long double sum = 0;
  long double squares = 0;
  for (const double value : values) {
    const long double distance = static_cast<long double>(value) - values[0];
    sum += distance;
    squares += distance * distance;
  }
  const long double shift = sum / values.size();
  return {static_cast<double>(values.at(0) + shift),
          static_cast<double>(std::sqrt(std::max(0.0L, squares / values.size() - shift * shift)))};
}

}  // namespace cenote::formula
