#pragma once

#include <memory>

#include "workflow/formula/quantity.h"
#include "workflow/formula/terms.h"

/// From terms to the columns of a design matrix, as R's `model.matrix` makes them.
namespace cenote::formula {

/// A number or a label for each row.
struct Variable {
  struct Level {
    std::string label;
    std::string indicator;  // in Pool
  };

  std::string title;  // as in the formula
  std::string stem;   // of its coefficients' names
  SourceSpan span;
  Quantity numbers;           // for one with levels, the position of each row's
  std::vector<Level> levels;  // the baseline comes first
  std::string warning;        // if it may not be read as was meant
};

/// A product of numbers and of indicators of levels. The intercept is that of none.
struct DesignColumn {
  struct Part {
    std::shared_ptr<const Variable> variable;
    std::optional<std::size_t> level;
    std::string label;  // empty where the variable's name says all
  };
  std::vector<Part> parts;

  bool is_intercept() const { return parts.empty(); }
  bool is_indicator() const;
  double at(std::size_t row) const;
  Vector values(std::size_t rows) const;

  /// "log(size):preset=slow", or "intercept".
  std::string title() const;
  std::string stem() const;
  /// The Pool expression for this column times a coefficient.
  std::string times(const std::string& coefficient) const;
};

using Design = std::vector<DesignColumn>;

/// Tells the frame of each column that `design_of` will read.
void note_columns(const Terms& terms, Frame& frame);

Design design_of(const Terms& terms, Frame& frame);

}  // namespace cenote::formula
