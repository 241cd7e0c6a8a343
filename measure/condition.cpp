#include "measure/condition.h"

#include <algorithm>
#include <set>

#include "measure/condition_parser.h"

namespace cenote::tuning {
namespace {

/// Numbers are equal but for rounding, so that 0.1 + 0.2 == 0.3.
bool are_equal(const Value& left, const Value& right) {
  constexpr double rounding = 1e-14;
  if (std::isnan(left.number) || std::isnan(right.number)) {
    return !left.label.empty() && left.label == right.label;
  }
  return std::abs(left.number - right.number) <=
         rounding * std::min(std::abs(left.number), std::abs(right.number));
}

double as_number(bool truth) { return truth ? 1 : 0; }

}  // namespace

Condition::Condition(std::string text, const std::vector<Operand>& operands,
                     const std::string& origin)
    : text_(std::move(text)), nodes_(parse_condition(text_, operands, origin)) {}

std::vector<std::size_t> Condition::operands_read() const {
  std::set<std::size_t> read;
  for (const Node& node : nodes_) {
    if (node.operation == Operation::Name) {
      read.insert(node.left);
    }
  }
  return {read.begin(), read.end()};
}

double Condition::apply(Operation operation, const Value& left, const Value& right) {
  const double a = left.number;
  const double b = right.number;
  switch (operation) {
    case Operation::Add:
      return a + b;
    case Operation::Subtract:
      return a - b;
    case Operation::Multiply:
      return a * b;
    case Operation::Divide:
      return a / b;
    case Operation::Remainder:
      return a - b * std::floor(a / b);
    case Operation::Equal:
      return as_number(are_equal(left, right));
    case Operation::Unequal:
      return as_number(!are_equal(left, right));
    case Operation::Less:
      return as_number(a < b && !are_equal(left, right));
    case Operation::LessOrEqual:
      return as_number(a <= b || are_equal(left, right));
    case Operation::And:
      return as_number(a != 0 && b != 0);
    case Operation::Or:
      return as_number(a != 0 || b != 0);
    default:
      return NAN;
  }
}

bool Condition::holds(std::span<const Value> values) const {
  thread_local std::vector<Value> results;
  results.clear();
  for (const Node& node : nodes_) {
    if (node.operation == Operation::Constant) {
      results.push_back({node.number, node.label});
    } else if (node.operation == Operation::Name) {
      results.push_back(values[node.left]);
    } else {
      results.push_back({apply(node.operation, results[node.left], results[node.right])});
    }
  }
  return results.back().number != 0;
}

}  // namespace cenote::tuning
