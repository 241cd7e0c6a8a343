#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cenote/support/error.h"

namespace cenote::ast {

struct Name {
  std::string text;
  SourceSpan span;
};

struct Expression {
  enum class Kind {
    Number,
    Label,      // name is the text between the quotes
    Reference,  // name[subscripts]
    Call,       // name(operands): a function, a reduction or a distribution
    Operator,   // name is its symbol; one operand or two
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
};

struct Transform {
  Name name;
  Name factor;  // empty text if there is none
};

struct Statement {
  enum class Kind { Use, Factor, Data, Columns, Const, Random, Definition };
  Kind kind = Kind::Use;
  Name name;
  std::vector<Name> subscripts;
  std::vector<Transform> transforms;
  Name parent;       // of a nested factor; empty text if there is none
  Expression value;  // of a constant, definition or derived block; the distribution after `~`
  std::string text;  // as written

  bool is_column() const { return kind == Kind::Data || kind == Kind::Columns; }
  bool is_variable() const { return kind == Kind::Random || kind == Kind::Definition; }
};

/// Calls `visit` on each use of a variable, a column or a constant.
void for_each_reference(const Expression& expression,
                        const std::function<void(const Expression&)>& visit);

}  // namespace cenote::ast
