#pragma once

#include "compiler/ir/sides.h"
#include "compiler/lower/expressions.h"

namespace cenote::lowering {

/// Lowers what follows a `~`, and adds to the program what that requires of its arguments.
class Laws {
 public:
  Laws(Expressions& expressions, ir::Program& program)
      : expressions_(expressions), program_(program) {}

  /// `holds` says where this side of an `else` does, and is nothing for a statement without one.
  ir::Side lower(const ast::Statement& side, const std::vector<std::string>& scope, ir::Expr holds);

  /// `condition` may be nothing, if it is certain.
  void require(const SourceSpan& span, ir::Expr condition, ir::Expr value, std::string message,
               ir::Expr where = {});

 private:
  Expressions& expressions_;
  ir::Program& program_;
};

}  // namespace cenote::lowering
