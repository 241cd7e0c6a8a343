#pragma once

#include "compiler/syntax/ast.h"

namespace cenote {

/// The statements without those that state a function, and with each call of one written out.
std::vector<ast::Statement> write_out_functions(std::vector<ast::Statement> statements);

/// Calls `change` on each expression of both sides of a statement.
void change_expressions(ast::Statement& statement,
                        const std::function<void(ast::Expression&)>& change);

}  // namespace cenote
