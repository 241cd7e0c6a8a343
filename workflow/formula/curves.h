#pragma once

#include <optional>

#include "workflow/formula/effects.h"

namespace cenote::formula {

/// `s(x)` or `gp(x)`, with any `k =` and `by =`.
class Curve {
 public:
  /// Throws if the call is malformed.
  explicit Curve(const Expression& call);

  void note_columns(Frame& frame) const;
  /// Declares its columns in the frame, and looks at their values.
  void read(Frame& frame);
  /// `suffix` ends each parameter's name.
  Effects effects(double spread, Names& names, const std::string& suffix) const;

 private:
  void take_named(const Expression& argument);
  Effects spline(double spread, Names& names, const std::string& stem) const;
  Effects process(double spread, Names& names, const std::string& stem) const;

  Expression call_;
  std::vector<Expression> inputs_;
  std::optional<Expression> by_;
  std::optional<std::size_t> columns_;

  // Known once it is read.
  std::vector<Quantity> values_;
  std::string stem_;
  std::string factor_;
  std::string logged_column_;  // of `s(log(x))`
};

}  // namespace cenote::formula
