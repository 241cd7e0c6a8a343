#include "workflow/formula/response.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"

namespace cenote::formula {
namespace {

bool mentions(const Expression& expression, const Expression& column) {
  return is_same(expression, column) ||
         std::ranges::any_of(expression.operands,
                             [&](const Expression& operand) { return mentions(operand, column); });
}

/// In `cbind(y, n - y)` they are `n`, which new rows can give without a `y`.
Expression trials_in_cbind(const Expression& call) {
  require_arguments(call, 2, "cbind(successes, failures)");
  const Expression& failures = without_brackets(call.operands[1]);
  if (is_operator(failures, "-") && failures.operands.size() == 2 &&
      is_same(failures.operands[1], call.operands[0])) {
    return failures.operands[0];
  }
  return {Expression::Kind::Operator, {"+", call.name.span}, 0, {}, call.operands};
}

std::vector<Expression> labels_in_ordered(const Expression& call, const Family& family) {
  const auto is_label = [](const Expression& it) {
    return it.kind == Expression::Kind::Label || it.kind == Expression::Kind::Number;
  };
  if (call.operands.size() < 3 ||
      !std::all_of(call.operands.begin() + 1, call.operands.end(), is_label) ||
      !family.takes_labels()) {
    throw UserError(call.name.span, "write ordered(y, 'low', 'fair', 'high'), with " +
                                        option::family.with("ordinal"));
  }
  return {call.operands.begin() + 1, call.operands.end()};
}

bool is_count(double value) { return value >= 0 && value == std::floor(value); }

/// What the family needs, if this value is not that.
std::string unmet_need(const LeftSide& left, double y, double trials) {
  const Family::Support support = left.family->support;
  if (left.is_logged || support == Family::Support::Positive) {
    return y > 0 ? "" : "a positive number";
  }
  if (support == Family::Support::Counts) {
    return is_count(y) ? "" : "a count";
  }
  if (support == Family::Support::Real || (is_count(y) && is_count(trials) && y <= trials)) {
    return "";
  }
  return left.trials ? fmt::format("a count of successes in the row's {} trials", trials)
                     : "0 or 1; for more trials, write cbind(successes, failures)";
}

Vector checked_response(const LeftSide& left, const Frame& frame, const Vector& trials) {
  const Column& column = frame.column(left.column);
  if (has_labels(column)) {
    throw UserError(left.column.name.span,
                    fmt::format("the response has labels, such as {}; it needs numbers, or true "
                                "and false, or yes and no; or take {}",
                                quote(column.cells[0]), option::family.with("categorical")));
  }
  Vector y = frame.table().measurements(column.name).to_vector();
  for (std::size_t row = 0; row < y.size(); ++row) {
    if (const std::string need = unmet_need(left, y[row], trials[row]); !need.empty()) {
      throw UserError(
          left.column.name.span,
          fmt::format("{} has {}, but {} needs {}", frame.table().place(row, column.name),
                      quote(column.cells[row]), left.is_logged ? "log" : left.family->name, need));
    }
  }
  return y;
}

double total_of(const Vector& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

double log_of_total_exposure(const Vector& offset) {
  const double largest = std::ranges::max(offset);
  double total = 0;
  for (const double value : offset) {
    total += std::exp(value - largest);
  }
  return largest + std::log(total);
}

}  // namespace

LeftSide::LeftSide(const Expression& written, const Family& chosen)
    : family(&chosen), column(without_brackets(written)) {
  const Expression whole = column;
  if (is_call(whole, "cbind")) {
    trials = trials_in_cbind(whole);
  } else if (is_operator(whole, "|") && is_call(whole.operands[1], "trials")) {
    require_arguments(whole.operands[1], 1, "y | trials(n)");
    trials = whole.operands[1].operands[0];
  } else if (is_call(whole, "log")) {
    require_arguments(whole, 1, "log(y)");
    is_logged = true;
  } else if (is_call(whole, "ordered")) {
    listed_labels = labels_in_ordered(whole, chosen);
  }
  if (trials || is_logged || !listed_labels.empty()) {
    column = whole.operands[0];
  }
  if (column.kind != Expression::Kind::Reference) {
    throw UserError(column.name.span,
                    "the response is a column y, log(y), cbind(y, failures) or y | trials(n); "
                    "compute any other in the table. For weights or censoring, replace the "
                    "likelihood in the formula's program");
  }
  if (trials && family->name != "binomial") {
    throw UserError(whole.name.span,
                    "a response with trials needs " + option::family.with("binomial"));
  }
  if (is_logged && family->support != Family::Support::Real) {
    throw UserError(whole.name.span,
                    fmt::format("the family {} takes the response as it is, with a {} link",
                                family->name, family->link));
  }
  if (!trials && family->name == "binomial") {
    family = &family_named("bernoulli");
  }
  trials_read_response = trials && mentions(*trials, column);
}

std::vector<std::string> labels_of_response(const LeftSide& left, const Frame& frame) {
  constexpr std::size_t most_labels = 30;
  std::vector<std::string> labels;
  labels.reserve(left.listed_labels.size());
  for (const Expression& label : left.listed_labels) {
    labels.push_back(label.name.text);
  }
  const SourceSpan& place = left.column.name.span;
  if (labels.empty()) {
    labels = frame.table().levels(frame.column(left.column).name).labels;
    const auto is_number = [](const std::string& label) { return parse_number(label).has_value(); };
    if (left.family->support == Family::Support::OrderedLabels &&
        !std::ranges::all_of(labels, is_number)) {
      throw UserError(place, fmt::format("words have no order of their own; list {} from the "
                                         "lowest up, as in ordered({}, 'low', 'fair', 'high')",
                                         quote_all(labels, 5), printable(left.column.name.text)));
    }
  }
  if (labels.size() < 2 || labels.size() > most_labels) {
    throw UserError(place,
                    fmt::format("the family {} takes from 2 to {} labels, and the response has {}",
                                left.family->name, most_labels, labels.size()));
  }
  return labels;
}

std::optional<PredictorScale> scale_from_response(const LeftSide& left, const Frame& frame,
                                                  const Vector& trials, const Vector& offset) {
  constexpr double half_a_count = 0.5;  // keeps the logarithm of none finite
  Vector y = checked_response(left, frame, trials);
  const Family::Support support = left.family->support;
  const double count = total_of(y) + half_a_count;
  if (support == Family::Support::Successes) {
    const double failures = total_of(trials) - total_of(y) + half_a_count;
    return PredictorScale{std::log(count / failures) - moments_of(offset).mean, 1};
  }
  const bool are_counts = support == Family::Support::Counts;
  const bool is_on_log_scale = left.is_logged || support != Family::Support::Real;
  for (std::size_t row = 0; row < y.size(); ++row) {
    const double value = are_counts ? y[row] + half_a_count : y[row];
    y[row] = (is_on_log_scale ? std::log(value) : value) - offset[row];
  }
  const Moments moments = moments_of(y);
  if (are_counts) {
    return PredictorScale{std::log(count) - log_of_total_exposure(offset),
                          std::max(1.0, moments.sd)};
  }
  return moments.sd > 0 ? std::optional(PredictorScale{moments.mean, moments.sd}) : std::nullopt;
}

}  // namespace cenote::formula
