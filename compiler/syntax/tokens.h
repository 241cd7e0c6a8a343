#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <PoolLexer.h>

#include "support/error.h"

namespace cenote::syntax {

using Source = std::shared_ptr<const SourceFile>;

/// ANTLR's prediction caches are shared by all parsers, and 4.9 does not guard them fully.
inline std::mutex one_parser_at_a_time;

SourceSpan span_of(const Source& source, const antlr4::Token& token);

/// The lexer's tokens, without the line ends that do not end a statement. Unknown characters,
/// unbalanced brackets and statements too large to walk recursively are reported here.
std::vector<std::unique_ptr<antlr4::Token>> statement_tokens(pool_grammar::PoolLexer& lexer,
                                                             const Source& source);

/// Throws, in the modeller's terms, the error of a parser that cannot take token `position`.
[[noreturn]] void report_unexpected(antlr4::TokenStream& tokens, std::size_t position,
                                    const Source& source);

}  // namespace cenote::syntax
