#pragma once

#include <optional>

#include "compiler/ir/program.h"

namespace cenote::passes {

/// A normal or lognormal likelihood, as `response ~ normal(mean, known_scale * scale)`.
struct GaussianLikelihood {
  ir::Axis row;
  ir::Expr response;
  ir::Expr mean;
  ir::Expr known_scale;  // of each row
  ir::Expr scale;
  ir::Expr log_jacobian;  // of each row
};

std::optional<GaussianLikelihood> as_gaussian(const ir::Random& likelihood);

}  // namespace cenote::passes
