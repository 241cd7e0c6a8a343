#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace cenote::tuning {

/// A number, a label, or both, as `on` is 1.
struct Value {
  double number = NAN;
  std::string_view label;
};

/// A name that a condition may use.
struct Operand {
  enum class Type { Truth, Number, Label };

  std::string name;
  Type type = Type::Number;
  std::vector<std::string> labels;  // all that it can have
};

/// Comparisons of arithmetic, joined by `and`, `or` and `not`: `level >= 3 or long == 'off'`.
class Condition {
 public:
  enum class Operation {
    Constant,
    Name,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    And,
    Or
  };

  /// A leaf, or an operation on two nodes before it.
  struct Node {
    Operation operation = Operation::Constant;
    std::size_t left = 0;  // of a Name, its operand
    std::size_t right = 0;
    double number = NAN;
    std::string label;
  };

  /// A text that is no condition is a UserError, whose message starts with `origin`.
  Condition(std::string text, const std::vector<Operand>& operands, const std::string& origin);

  const std::string& text() const { return text_; }
  /// The last is the whole condition.
  const std::vector<Node>& nodes() const { return nodes_; }
  /// The positions of the operands that it reads, in order.
  std::vector<std::size_t> operands_read() const;

  /// `values` has one for each operand.
  bool holds(std::span<const Value> values) const;
  static double apply(Operation operation, const Value& left, const Value& right);

 private:
  std::string text_;
  std::vector<Node> nodes_;
};

}  // namespace cenote::tuning
