#pragma once

#include "compiler/ir/sides.h"
#include "compiler/lower/expressions.h"

namespace cenote::lowering {

/// Lowers what follows a `~`, and adds to the program what that requires of its arguments.
class Laws {
 public:
  /// Nothing is required where `has_term` is 0, if that is given.
  Laws(const Model& model, Expressions& expressions, ir::Program& program, ir::Expr has_term = {})
      : model_(model), expressions_(expressions), program_(program), has_term_(has_term) {}

  /// `holds` says where this side of an `else` does, and is nothing for a statement without one.
  ir::Side lower(const ast::Statement& side, const std::vector<std::string>& scope, ir::Expr holds);

  /// `condition` may be nothing, if it is certain.
  void require(const SourceSpan& span, ir::Expr condition, ir::Expr value, std::string message,
               ir::Expr where = {});

 private:
  ir::Side lower_labels(const ast::Statement& side, std::vector<std::string> scope, ir::Expr holds);
  ir::Exprs lower_cuts(const ast::Expression& call, const std::vector<std::string>& scope,
                       ir::Expr holds);

  const Model& model_;
  Expressions& expressions_;
  ir::Program& program_;
  ir::Expr has_term_;
};

}  // namespace cenote::lowering
