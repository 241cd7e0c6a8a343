#pragma once

#include <vector>

#include "compiler/syntax/ast.h"

namespace cenote {

inline constexpr std::size_t longest_source = 1'000'000;  // bytes

/// The statements of one Pool file. The first syntax error is thrown as a UserError.
std::vector<ast::Statement> parse(SourceFile source);

}  // namespace cenote
