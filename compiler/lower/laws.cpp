#include "compiler/lower/laws.h"

#include "compiler/check/law.h"
#include "compiler/ir/build.h"

namespace cenote::lowering {

ir::Side Laws::lower(const ast::Statement& side, const std::vector<std::string>& scope,
                     ir::Expr holds) {
  const Law law(side);
  const ir::Distribution& distribution = *law.distribution;
  ir::Exprs arguments;
  for (std::size_t i = 0; i < law.arguments.size(); ++i) {
    const ir::Expr argument = arguments.emplace_back(expressions_.lower(*law.arguments[i], scope));
    const SourceSpan& span = law.arguments[i]->name.span;
    require(span, contains(distribution.arguments[i].range, argument), argument,
            distribution.requirement(i), holds);
    if (i > 0 && distribution.arguments[i - 1].role == ir::Role::LowerBound &&
        distribution.arguments[i].role == ir::Role::UpperBound) {
      require(span,
              distribution.is_discrete() ? less_equal(arguments[i - 1], argument)
                                         : less(arguments[i - 1], argument),
              argument, distribution.describe_argument(i) + " must be above the lower", holds);
    }
  }
  return {&distribution, arguments, holds};
}

void Laws::require(const SourceSpan& span, ir::Expr condition, ir::Expr value, std::string message,
                   ir::Expr where) {
  if (condition && !condition->is_literal(1)) {
    program_.requirements.push_back(
        {span, std::move(message), where ? select(where, condition, literal(where, 1)) : condition,
         value});
  }
}

}  // namespace cenote::lowering
