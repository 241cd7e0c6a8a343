#pragma once

#include <array>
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

/// The log likelihood of a change x is `constant` + `pull` x - `precision` x^2 / 2.
struct Evidence {
  ir::Expr precision;
  ir::Expr pull;
  ir::Expr constant;
};

/// As math::SparseSteps names them.
struct StepInputs {
  ir::Axes levels;
  ir::Axes steps;
  std::array<Evidence, 2> evidence;
  ir::Expr present;
  std::array<ir::Expr, 2> variance;
  ir::Expr log_odds;
  ir::Expr labels;
};

struct SweptSteps {
  ir::Expr labels;
  ir::Expr has_switched;
  ir::Expr changes;
};

SweptSteps draw_steps(math::SparseSteps walks, const StepInputs& inputs);

}  // namespace cenote::passes
