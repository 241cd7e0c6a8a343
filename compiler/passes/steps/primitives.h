#pragma once

#include <functional>
#include <memory>

#include "compiler/ir/primitive.h"
#include "math/sparse_steps.h"

/// The random draws of a sweep over steps, as operations of the IR.
namespace cenote::passes {

using ElementDraw = std::function<double(Rng& rng, const double* operands)>;

/// A draw for each element along `axes`, given that element of each operand.
ir::Expr draw_elements(const ir::Axes& axes, const ir::Exprs& operands, ElementDraw draw);

ir::Expr draw_normal(const ir::Axes& axes, ir::Expr mean, ir::Expr sd);

/// As math::SparseSteps names them.
struct StepInputs {
  ir::Axes levels;
  ir::Axes steps;
  ir::Expr precision;
  ir::Expr pull;
  ir::Expr present;
  ir::Expr variance[2];
  ir::Expr log_odds;
  ir::Expr labels;
};

struct SweptSteps {
  ir::Expr labels;
  ir::Expr changes;
};

SweptSteps draw_steps(math::SparseSteps walks, const StepInputs& inputs);

}  // namespace cenote::passes
