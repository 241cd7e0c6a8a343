#include "workflow/formula/terms.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote::formula {
namespace {

using TermList = std::vector<Term>;

Term united(Term first, const Term& second) {
  first.insert(second.begin(), second.end());
  return first;
}

TermList followed_by(TermList first, const TermList& second) {
  for (const Term& term : second) {
    if (std::ranges::count(first, term) == 0) {
      first.push_back(term);
    }
  }
  return first;
}

void require_few(const TermList& terms, const Expression& operation) {
  if (terms.size() > most_columns) {
    throw UserError(operation.name.span,
                    fmt::format("this makes more than {} terms, which is the limit", most_columns));
  }
}

TermList crossed(const TermList& left, const TermList& right, const Expression& operation) {
  TermList products;
  for (const Term& a : left) {
    for (const Term& b : right) {
      products = followed_by(std::move(products), {united(a, b)});
    }
    require_few(products, operation);
  }
  return products;
}

/// The one term that has all their variables.
TermList all_at_once(const TermList& terms) {
  Term all;
  for (const Term& term : terms) {
    all = united(std::move(all), term);
  }
  return {all};
}

/// The combinations of columns that stand after a bar: `a/b` is `a` and `a:b`.
std::vector<std::vector<Expression>> groups_in(const Expression& written) {
  const Expression& group = without_brackets(written);
  if (is_call(group, "factor") || is_call(group, "as.factor")) {
    require_arguments(group, 1, "factor(x)");
    return groups_in(group.operands[0]);
  }
  if (group.kind == Expression::Kind::Reference) {
    return {{group}};
  }
  const bool is_nesting = is_operator(group, "/");
  if (is_nesting || is_operator(group, ":")) {
    std::vector<std::vector<Expression>> outer = groups_in(group.operands[0]);
    const std::vector<std::vector<Expression>> inner = groups_in(group.operands[1]);
    if (is_nesting || (outer.size() == 1 && inner.size() == 1)) {
      const std::vector<Expression> finest = outer.back();
      outer.resize(is_nesting ? outer.size() : 0);
      for (const std::vector<Expression>& columns : inner) {
        std::ranges::copy(columns, std::back_inserter(outer.emplace_back(finest)));
      }
      return outer;
    }
  }
  throw UserError(group.name.span,
                  "after a bar stands a column, a:b for the combinations of two, or a/b for b "
                  "within a; for crossed groups, write (1 | a) + (1 | b)");
}

/// As lme4 reads `||`: a term for the intercept, and one without intercept for each other.
std::vector<Terms> each_alone(const Terms& effects) {
  std::vector<Terms> parts;
  if (effects.has_intercept) {
    parts.emplace_back();
  }
  for (const Term& term : effects.terms) {
    parts.push_back({effects.variables, {term}, false});
  }
  return parts;
}

bool has_only_group_terms(const Expression& written) {
  const Expression& sum = without_brackets(written);
  return is_bar(sum) ||
         (is_operator(sum, "+") && std::ranges::all_of(sum.operands, has_only_group_terms));
}

class TermExpander {
 public:
  /// Without `whole` to put them in, group terms and offsets are refused.
  explicit TermExpander(RightSide* whole = nullptr) : whole_(whole) {}

  Terms run(const Expression& expression) {
    result_.terms = terms_of(expression, Place::Added);
    std::ranges::stable_sort(result_.terms, {}, [](const Term& term) { return term.size(); });
    return std::move(result_);
  }

 private:
  enum class Place { Added, Removed, InProduct };

  static Place negated(Place place) {
    if (place == Place::InProduct) {
      return place;
    }
    return place == Place::Added ? Place::Removed : Place::Added;
  }

  TermList terms_of(const Expression& expression, Place place) {
    if (is_operator(expression, "(") && is_bar(expression.operands[0])) {
      add_group_terms(expression.operands[0], place);
    } else if (expression.kind == Expression::Kind::Operator) {
      TermList terms = operation(expression, place);
      require_few(terms, expression);
      return terms;
    } else if (expression.kind == Expression::Kind::Number) {
      set_intercept(expression, place);
    } else if (is_call(expression, "offset")) {
      add_offset(expression, place);
    } else if (is_call(expression, "s") || is_call(expression, "gp")) {
      add_curve(expression, place);
    } else {
      return {Term{position_of(expression)}};
    }
    return {};
  }

  TermList operation(const Expression& expression, Place place) {
    const std::string& sign = expression.name.text;
    const std::vector<Expression>& operands = expression.operands;
    if (sign == "(" || sign == "+") {
      const TermList first = terms_of(operands[0], place);
      return operands.size() == 1 ? first : followed_by(first, terms_of(operands[1], place));
    }
    if (sign == "-" && operands.size() == 2 && has_only_group_terms(operands[0])) {
      throw UserError(expression.name.span,
                      "lme4 reads a '-' after nothing but groups as a '+'; put the fixed terms "
                      "first, as in y ~ 0 + x + (1 | g)");
    }
    if (sign == "-") {
      TermList kept = operands.size() == 1 ? TermList() : terms_of(operands[0], place);
      for (const Term& term : terms_of(operands.back(), negated(place))) {
        std::erase(kept, term);
      }
      return kept;
    }
    if (sign == "^") {
      return power(expression);
    }
    if (sign == ":" || sign == "*" || sign == "/" || sign == "%in%") {
      return product(expression);
    }
    throw UserError(expression.name.span,
                    is_bar(expression)
                        ? "a group's term stands in parentheses and has one bar, as in y ~ x + (1 "
                          "+ x | group)"
                        : "a comparison stands in I(), as in I(x > 0)");
  }

  TermList side_of_product(const Expression& side) {
    TermList terms = terms_of(side, Place::InProduct);
    if (terms.empty()) {
      throw UserError(side.name.span, "this leaves no term; for arithmetic, write I(...)");
    }
    return terms;
  }

  TermList product(const Expression& expression) {
    const std::string& sign = expression.name.text;
    const TermList left = side_of_product(expression.operands[0]);
    const TermList right = side_of_product(expression.operands[1]);
    if (sign == "*") {
      return followed_by(followed_by(left, right), crossed(left, right, expression));
    }
    if (sign == "/") {
      return followed_by(left, crossed(all_at_once(left), right, expression));
    }
    return crossed(left, sign == ":" ? right : all_at_once(right), expression);
  }

  TermList power(const Expression& expression) {
    const TermList base = side_of_product(expression.operands[0]);
    const Expression& order = expression.operands[1];
    if (base.size() == 1) {
      throw UserError(expression.name.span,
                      fmt::format("'^' crosses terms, as in (a + b + c)^2, and does nothing to "
                                  "one; for a power, write I({})",
                                  printable(title_of(expression))));
    }
    if (order.kind != Expression::Kind::Number || order.number < 2 ||
        order.number != std::floor(order.number)) {
      throw UserError(order.name.span, "the order of interactions is a whole number from 2 up");
    }
    TermList terms = base;
    for (std::size_t i = 1; i < base.size() && static_cast<double>(i) < order.number; ++i) {
      terms = crossed(base, terms, expression);
    }
    return terms;
  }

  void set_intercept(const Expression& number, Place place) {
    if (place == Place::InProduct || (number.number != 0 && number.number != 1)) {
      throw UserError(number.name.span,
                      "a number is a term only as + 1, for an intercept, or as + 0 or - 1, for "
                      "none; for arithmetic, write I(...)");
    }
    result_.has_intercept = (number.number == 1) == (place == Place::Added);
  }

  void require_added(const Expression& expression, Place place, std::string_view what) const {
    if (whole_ == nullptr || place != Place::Added) {
      throw UserError(expression.name.span,
                      fmt::format("{} can only be added to the whole formula, with '+'", what));
    }
  }

  void add_offset(const Expression& call, Place place) {
    require_added(call, place, "an offset");
    require_arguments(call, 1, "offset(log(hours))");
    for (const Expression& other : whole_->offsets) {
      if (is_same(other, call.operands[0])) {
        throw UserError(call.name.span, "the formula has this offset already");
      }
    }
    whole_->offsets.push_back(call.operands[0]);
  }

  void add_curve(const Expression& call, Place place) {
    require_added(call, place, "a curve");
    if (std::ranges::any_of(whole_->curves,
                            [&](const Expression& it) { return is_same(it, call); })) {
      throw UserError(call.name.span, "the formula has this curve already");
    }
    whole_->curves.push_back(call);
  }

  void add_group_terms(const Expression& bar, Place place) {
    require_added(bar, place, "a group's term");
    const Terms effects = TermExpander().run(bar.operands[0]);
    if (effects.terms.empty() && !effects.has_intercept) {
      throw UserError(bar.name.span, "no effect stands before this bar");
    }
    const bool is_double = bar.name.text == "||";
    for (const std::vector<Expression>& group : groups_in(bar.operands[1])) {
      for (const Terms& part : is_double ? each_alone(effects) : std::vector{effects}) {
        whole_->groups.push_back({part, group, bar.name.span, is_double});
      }
    }
  }

  std::size_t position_of(const Expression& variable) {
    if (variable.kind == Expression::Kind::Label) {
      throw UserError(variable.name.span,
                      "this is a label; a column's name stands in back quotes, as in `time (ms)`");
    }
    if (variable.kind == Expression::Kind::Reference && variable.name.text == ".") {
      throw UserError(variable.name.span, "'.' is not supported; name each column");
    }
    std::vector<Expression>& known = result_.variables;
    const std::size_t position =
        std::ranges::find_if(known, [&](const Expression& it) { return is_same(it, variable); }) -
        known.begin();
    if (position == known.size()) {
      known.push_back(variable);
    }
    return position;
  }

  RightSide* whole_;
  Terms result_;
};

}  // namespace

RightSide expand(const Expression& right_side) {
  RightSide side;
  side.fixed = TermExpander(&side).run(right_side);
  if (side.fixed.terms.empty() && !side.fixed.has_intercept && side.groups.empty() &&
      side.curves.empty()) {
    throw UserError(right_side.name.span, "the formula has no term; for a mean alone, write y ~ 1");
  }
  return side;
}

}  // namespace cenote::formula
