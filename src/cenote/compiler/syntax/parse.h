#pragma once

#include <vector>

#include "cenote/compiler/syntax/ast.h"

namespace cenote {

/// The statements of one Pool file. The first syntax error is thrown as a UserError.
std::vector<ast::Statement> parse(SourceFile source);

}  // namespace cenote
