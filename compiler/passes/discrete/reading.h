#pragma once

#include "compiler/ir/program.h"

namespace cenote::passes {

/// A discrete parameter, with an axis along which it takes each of its values.
struct Discrete {
  explicit Discrete(ir::Random statement);

  /// The expressions with every element of it at the codes along an axis. Where each term reads one
  /// element, that gives it for each value of that element.
  ir::Exprs at_each(const ir::Exprs& roots, ir::Expr own_codes) const;

  /// For each element of the expressions, the one element of the parameter that it reads. It is a
  /// UserError at `place` if there are several. Nothing if they read none.
  std::optional<ir::IndexMaps> element_read_by(const ir::Exprs& roots,
                                               const SourceSpan& place) const;

  ir::Random prior;
  ir::Axis earlier;  // the value at the step before, in a chain
  ir::Axis label;
  ir::Expr codes;
};

}  // namespace cenote::passes
