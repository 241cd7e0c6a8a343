#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/syntax/ast.h"

namespace cenote {

/// Finds the file that a `use` names: a standard model, or a path if the text is in quotes.
using SourceLoader = std::function<SourceFile(const ast::Name& target)>;

/// The statements of a file and of all that it uses, after replacements; no `use` is left.
std::vector<ast::Statement> resolve_imports(const SourceFile& source, const SourceLoader& load);

/// Replaces statements as `--prior` does: each text holds statements that override the model's.
std::vector<ast::Statement> override_statements(std::vector<ast::Statement> statements,
                                                const std::vector<std::string>& overrides);

}  // namespace cenote
