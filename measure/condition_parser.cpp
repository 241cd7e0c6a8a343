#include "measure/condition_parser.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/units.h"

namespace cenote::tuning {
namespace {

using Operation = Condition::Operation;
using Type = Operand::Type;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_of_a_name(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return std::isalnum(byte) != 0 || character == '_' || character == '.' || byte >= 0x80;
}

/// By recursive descent, from `or`, which binds least, down to a single term.
class ConditionParser {
 public:
  ConditionParser(std::string_view text, const std::vector<Operand>& operands, std::string origin)
      : text_(text), rest_(text), operands_(operands), origin_(std::move(origin)) {}

  std::vector<Condition::Node> parse() && {
    const Term whole = either();
    if (!trim(rest_).empty()) {
      fail(
          fmt::format("{} makes no sense there; the operators are == != < <= > >= + - * / % and "
                      "or not",
                      quote(trim(rest_))));
    }
    require_truth(whole);
    return std::move(nodes_);
  }

 private:
  struct Term {
    std::size_t node;
    Type type;
  };

  Term either() {
    Term term = both();
    while (take_word("or")) {
      term = logic(Operation::Or, term, both());
    }
    return term;
  }

  Term both() {
    Term term = negation();
    while (take_word("and")) {
      term = logic(Operation::And, term, negation());
    }
    return term;
  }

  Term negation() {
    std::size_t count = 0;
    while (take_word("not")) {
      ++count;
    }
    const Term term = comparisons();
    if (count > 0) {
      require_truth(term);
    }
    return count % 2 == 0 ? term : join(Operation::Equal, term, constant(0), Type::Truth);
  }

  /// `a < b < c` is `a < b and b < c`.
  Term comparisons() {
    Term left = sum();
    std::optional<Term> all;
    for (std::string_view sign; !(sign = take({"==", "!=", "<=", ">=", "<", ">"})).empty();) {
      const Term right = sum();
      const Term one = comparison(sign, left, right);
      all = all ? logic(Operation::And, *all, one) : one;
      left = right;
    }
    return all.value_or(left);
  }

  Term comparison(std::string_view sign, Term left, Term right) {
    if (sign == "==" || sign == "!=") {
      require_known_label(left, right);
      require_known_label(right, left);
      return join(sign == "==" ? Operation::Equal : Operation::Unequal, left, right, Type::Truth);
    }
    const Operation operation = sign.size() == 1 ? Operation::Less : Operation::LessOrEqual;
    const Term result =
        sign[0] == '<' ? arithmetic(operation, left, right) : arithmetic(operation, right, left);
    return {result.node, Type::Truth};
  }

  Term sum() {
    Term term = product();
    for (std::string_view sign; !(sign = take({"+", "-"})).empty();) {
      term = arithmetic(sign == "+" ? Operation::Add : Operation::Subtract, term, product());
    }
    return term;
  }

  Term product() {
    Term term = signed_term();
    for (std::string_view sign; !(sign = take({"*", "/", "%"})).empty();) {
      const Operation division = sign == "/" ? Operation::Divide : Operation::Remainder;
      term = arithmetic(sign == "*" ? Operation::Multiply : division, term, signed_term());
    }
    return term;
  }

  Term signed_term() {
    if (take({"-"}).empty()) {
      return single();
    }
    const Term zero = constant(0);
    return arithmetic(Operation::Subtract, zero, single());
  }

  Term single() {
    if (!take({"("}).empty()) {
      return in_parentheses();
    }
    if (const std::string_view mark = take({"'", "\""}); !mark.empty()) {
      return add({.label = up_to(mark)}, Type::Label);
    }
    if (!take({"`"}).empty()) {
      return name(up_to("`"));
    }
    if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) {
      return number();
    }
    const std::string word(next_word());
    if (word.empty()) {
      fail("a name or a number is missing " +
           (rest_.empty() ? "at the end" : "before " + quote(rest_)));
    }
    rest_.remove_prefix(word.size());
    return word == "true" || word == "false"
               ? add({.number = word == "true" ? 1.0 : 0.0}, Type::Truth)
               : name(word);
  }

  Term in_parentheses() {
    constexpr std::size_t deepest = 100;
    if (++depth_ > deepest) {
      fail(fmt::format("parentheses may be {} deep", deepest));
    }
    const Term term = either();
    --depth_;
    if (take({")"}).empty()) {
      fail("a ')' is missing " + (rest_.empty() ? "at the end" : "before " + quote(rest_)));
    }
    return term;
  }

  /// With a unit, it is in seconds or bytes.
  Term number() {
    std::size_t length = rest_.size();
    while (length > 0 && !parse_number(rest_.substr(0, length))) {
      length = std::min<std::size_t>(length - 1, 40);
    }
    if (length == 0) {
      fail(quote(rest_) + " is no number");
    }
    const double amount = parse_number(rest_.substr(0, length)).value_or(0);
    rest_.remove_prefix(length);
    const std::optional<Unit> unit = find_unit(next_word());
    rest_.remove_prefix(unit ? next_word().size() : 0);
    return constant(unit ? unit->to_base(amount) : amount);
  }

  Term name(const std::string& word) {
    const auto found = std::ranges::find(operands_, word, &Operand::name);
    if (found == operands_.end()) {
      std::vector<std::string> names(operands_.size());
      std::ranges::transform(operands_, names.begin(), &Operand::name);
      fail(
          fmt::format("there is no {}{}\nThe names are {}. Put a label in quotes, and a name with "
                      "other signs in `backticks`.",
                      quote(word), did_you_mean(word, names), quote_all(names)));
    }
    return add({Operation::Name, static_cast<std::size_t>(found - operands_.begin())}, found->type);
  }

  Term logic(Operation operation, Term left, Term right) {
    require_truth(left);
    require_truth(right);
    return join(operation, left, right, Type::Truth);
  }

  Term arithmetic(Operation operation, Term left, Term right) {
    for (const Term term : {left, right}) {
      if (term.type == Type::Label) {
        fail(describe(term) + " is a label, which only == and != take");
      }
    }
    return join(operation, left, right, Type::Number);
  }

  void require_truth(Term term) const {
    if (term.type != Type::Truth) {
      fail(describe(term) + " is neither true nor false; compare it with something");
    }
  }

  /// A misspelt label would make its comparison false without a word.
  void require_known_label(Term term, Term other) const {
    const Condition::Node& given = nodes_[term.node];
    const Condition::Node& compared = nodes_[other.node];
    if (given.operation != Operation::Constant || compared.operation != Operation::Name) {
      return;
    }
    const std::vector<std::string>& labels = operands_[compared.left].labels;
    const auto is_it = [&](const std::string& label) {
      return term.type == Type::Label ? label == given.label : parse_number(label) == given.number;
    };
    if ((term.type == Type::Label || other.type == Type::Label) &&
        std::ranges::none_of(labels, is_it)) {
      fail(fmt::format("{} is never {}{}", describe(other), describe(term),
                       labels.empty() ? "" : "; its values are " + quote_all(labels, 12)));
    }
  }

  std::string describe(Term term) const {
    const Condition::Node& node = nodes_[term.node];
    if (node.operation == Operation::Constant) {
      return term.type == Type::Label ? quote(node.label) : fmt::to_string(node.number);
    }
    return node.operation == Operation::Name ? quote(operands_[node.left].name)
                                             : "a sum or product";
  }

  Term add(Condition::Node node, Type type) {
    nodes_.push_back(std::move(node));
    return {nodes_.size() - 1, type};
  }
  Term constant(double value) { return add({.number = value}, Type::Number); }
  Term join(Operation operation, Term left, Term right, Type type) {
    return add({operation, left.node, right.node}, type);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  /// The first of these that comes next; empty if none does.
  std::string_view take(std::initializer_list<std::string_view> signs) {
    skip_spaces();
    for (const std::string_view sign : signs) {
      if (rest_.starts_with(sign)) {
        rest_.remove_prefix(sign.size());
        return sign;
      }
    }
    return {};
  }

  std::string_view next_word() {
    skip_spaces();
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_of_a_name)};
  }

  bool take_word(std::string_view word) { return next_word() == word && !take({word}).empty(); }

  std::string up_to(std::string_view mark) {
    const std::size_t end = rest_.find(mark);
    if (end == std::string_view::npos) {
      fail(fmt::format("a {} is never closed", mark));
    }
    std::string inside(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return inside;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw UserError(fmt::format("{}: in {}, {}", origin_, quote(text_), cause));
  }

  std::string_view text_;
  std::string_view rest_;
  const std::vector<Operand>& operands_;
  std::string origin_;
  std::vector<Condition::Node> nodes_;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<Condition::Node> parse_condition(std::string_view text,
                                             const std::vector<Operand>& operands,
                                             const std::string& origin) {
  return ConditionParser(text, operands, origin).parse();
}

}  // namespace cenote::tuning
