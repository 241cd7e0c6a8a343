#pragma once

#include "workflow/formula/frame.h"

/// The arithmetic inside a formula's calls, such as `I(x^2)` and `log(bytes)`.
namespace cenote::formula {

enum class Precedence { Comparison, Sum, Product, Sign, Power, Atom };

/// A number for each row, and the Pool expression that computes it.
struct Quantity {
  std::string pool;
  Precedence precedence = Precedence::Atom;
  Vector values;
  bool is_truth = false;

  /// In parentheses if it binds less tightly than that.
  std::string at_least(Precedence needed) const {
    return precedence < needed ? "(" + pool + ")" : pool;
  }
};

/// Whether formulas have a function of this name, or advice on one.
bool is_known_function(const std::string& name);

/// Tells the frame of each column that `evaluate` will read.
void note_columns(const Expression& expression, Frame& frame);

/// A value that is not finite is a UserError that names its row.
Quantity evaluate(const Expression& expression, Frame& frame);

/// Throws unless it is one of them.
std::size_t position_among(const std::vector<std::string>& labels, const Expression& label);

struct Moments {
  double mean = 0;
  double sd = 0;  // with divisor n
};

Moments moments_of(const Vector& values);

}  // namespace cenote::formula
