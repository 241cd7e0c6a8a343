#pragma once

#include <memory>
#include <vector>

#include "compiler/ir/node.h"
#include "math/regression.h"
#include "support/error.h"

/// math/regression.h as operations of the IR.
namespace cenote::passes {

/// An operand that fills one of math::RegressionInputs, for some columns.
struct RegressionInput {
  enum class Kind { Mean, Scale, Precision, InverseScale, Offset };
  Kind kind;
  ir::Expr value;
  std::size_t first_column = 0;
  ir::Axes inner;
};

struct RegressionCall {
  std::shared_ptr<const math::RegressionShape> shape;
  ir::Axis group;
  ir::Expr folded;
  std::vector<RegressionInput> inputs;
};

/// A column whose coefficient is integrated out under a flat prior.
struct FlatColumn {
  std::size_t column;
  std::string coefficient;  // as a message names it
  SourceSpan span;
};

/// `columns` are the response, then each block's design, over `row` and the block's inner axes.
/// Folding throws a UserError if the flat columns are dependent, since then there is no integral.
ir::Expr fold_columns(std::shared_ptr<const math::RegressionShape> shape, const ir::Exprs& columns,
                      std::vector<FlatColumn> flat);

/// What math::Regression::log_density returns, with derivatives.
ir::Expr regression_log_density(const RegressionCall& call);

/// As math::Regression::Draw has them. A total that is not given is NaN.
struct DrawnEffects {
  ir::Expr deviation;
  ir::Expr total;
};

/// For each input, a draw of its effects if it is a scale or a precision.
std::vector<DrawnEffects> regression_draws(const RegressionCall& call);

}  // namespace cenote::passes
