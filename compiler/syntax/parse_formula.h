#pragma once

#include "compiler/syntax/ast.h"

namespace cenote {

/// A model formula as the operator `~`, with its two sides as operands. Parentheses are kept, as
/// the operator `(`, and a named argument is the operator `=`. The first syntax error is thrown as
/// a UserError.
ast::Expression parse_formula(SourceFile source);

}  // namespace cenote
