#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/error.h"

namespace cenote::ast {

struct Name {
  std::string text;
  SourceSpan span;
  bool is_label = false;  // a subscript in quotes, which `text` is without
  std::string lag;        // of a subscript: the number or the `dim` after its minus, if it has one
  /// A subscript such as `state[t]`. Those of one reference are its operands too, in order.
  bool is_variable = false;
};

struct Expression {
  enum class Kind {
    Number,
    Label,      // name is the text between the quotes
    Reference,  // name[subscripts]
    IsLabel,    // name == "label", with that as its subscript: a dimension, or its operand
    Call,       // name(operands): a function, a reduction or a distribution
    Operator,   // name is its symbol; one operand or two
    Level,      // name is a dimension, and the value its label
  };
  Kind kind = Kind::Number;
  Name name;
  double number = 0;
  std::vector<Name> subscripts;
  std::vector<Expression> operands;

  /// `sum(dimension, body)` or `mean(dimension, body)`.
  bool is_reduction() const {
    return kind == Kind::Call && (name.text == "sum" || name.text == "mean");
  }

  bool is_bare_name() const { return kind == Kind::Reference && subscripts.empty(); }
  /// `rbf(u)`, or another correlation of a process.
  bool is_kernel() const;
  /// `categorical(k, weight)`, or another distribution of labels.
  bool is_law_of_labels() const;
  /// The operand that names a dimension which the call brings in scope, as a sum does; or null.
  const Expression* bound_dimension() const;

  /// The value of a number, with or without a sign.
  std::optional<double> as_number() const;

  /// The label that a reference gives for one of its symbol's dimensions, if it gives one.
  const Name* label_for(std::size_t dimension, std::size_t dimensions) const;
};

struct Transform {
  Name name;
  Name factor;  // empty text if there is none
};

struct Statement {
  enum class Kind { Use, Factor, Dim, Data, Columns, Const, Random, Definition, Function, Method };
  enum class Order { None, ByLabel, ByColumn, ByRow, AsListed };
  Kind kind = Kind::Use;
  Name name;
  std::vector<Name> subscripts;
  std::vector<Transform> transforms;
  std::vector<Name> parents;  // the one of a nested factor, or the several that it combines
  Expression value;  // of a constant, definition or derived block; the distribution after `~`
  std::vector<Name> labels;        // of a `dim`, all that a factor may have, or the method
  std::vector<Expression> bounds;  // none, or the lower and the upper
  std::optional<Expression> censored_below;
  std::optional<Expression> censored_above;
  Name correlation;  // a matrix; empty text if there is none
  std::string text;  // as written
  Name column;       // as in `data y = "time (ms)"`; empty text if it reads that of its name

  Order order = Order::None;  // of a factor's levels
  Name order_column;
  bool is_optional = false;
  bool is_increasing = false;
  std::optional<Expression> weight;
  std::optional<Expression> kernel;  // of a process
  Name within;                       // the factor between whose levels it is independent
  std::vector<Name> arguments;       // of a function
  /// What follows `else`, if anything does, as a statement with the same left side.
  std::vector<Statement> otherwise;

  /// Itself, and what follows `else`.
  std::vector<const Statement*> sides() const;
  /// Those of this side: its value, bounds, limits, weight and kernel.
  std::vector<const Expression*> expressions() const;
  bool ends_in_flat() const;  // `else flat()`
  bool is_column() const { return kind == Kind::Data || kind == Kind::Columns; }
  bool is_variable() const { return kind == Kind::Random || kind == Kind::Definition; }
  bool is_nested() const { return parents.size() == 1; }
  bool is_combination() const { return parents.size() > 1; }
  bool is_censored() const { return censored_below || censored_above; }
  bool is_correlated() const { return kernel || !correlation.text.empty(); }
};

/// The names that `is_kernel` and `is_law_of_labels` know.
const std::vector<std::string>& kernel_names();
const std::vector<std::string>& names_of_laws_of_labels();

using Visit = std::function<void(const Expression&)>;

/// Calls `visit` on each use of a variable, a column or a constant.
void for_each_reference(const Expression& expression, const Visit& visit);
void for_each_reference(const Statement& statement, const Visit& visit);

/// Calls `visit` on the expression, and on all within it.
void for_each_part(const Expression& expression, const Visit& visit);

/// The first subscript with a lag on this side of the statement, or null.
const Name* first_lag(const Statement& side);

}  // namespace cenote::ast
