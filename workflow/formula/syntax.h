#pragma once

#include <string>
#include <string_view>

#include "compiler/syntax/ast.h"

/// Questions about a parsed formula.
namespace cenote::formula {

using ast::Expression;

bool is_operator(const Expression& expression, std::string_view sign);
bool is_call(const Expression& expression, std::string_view function);
/// `x | g` or `x || g`.
bool is_bar(const Expression& expression);

const Expression& without_brackets(const Expression& expression);

/// As it was written, but for spacing and back quotes.
std::string title_of(const Expression& expression);

bool is_same(const Expression& a, const Expression& b);

/// Throws unless the call has that many arguments. `usage` is an example.
void require_arguments(const Expression& call, std::size_t count, std::string_view usage);

}  // namespace cenote::formula
