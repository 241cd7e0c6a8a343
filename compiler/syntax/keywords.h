#pragma once

#include <memory>
#include <vector>

#include <PoolLexer.h>

namespace cenote::syntax {

/// Makes keywords of words such as `else` and `ordered` where no name could stand, so that a
/// program may also use them as names. Line ends on either side of such an `else` are removed.
std::vector<std::unique_ptr<antlr4::Token>> with_contextual_keywords(
    std::vector<std::unique_ptr<antlr4::Token>> tokens);

}  // namespace cenote::syntax
