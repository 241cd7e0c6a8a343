#include "compiler/passes/gaussian/gaussian_likelihood.h"

#include "compiler/ir/build.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {

std::optional<GaussianLikelihood> as_gaussian(const ir::Random& likelihood) {
  const bool is_log = likelihood.distribution->name == "lognormal";
  if (!is_log && likelihood.distribution->name != "normal") {
    return std::nullopt;
  }
  const ir::Axis row = likelihood.axes[0];
  const ir::Expr y = likelihood.value;
  const ir::Expr scale = likelihood.arguments[1];
  const Product parts = split_product(scale);
  const bool differs_by_row = has(parts.fixed->axes, row);
  return GaussianLikelihood{row,
                            is_log ? log(y) : y,
                            likelihood.arguments[0],
                            differs_by_row ? abs(parts.fixed) : literal(y, 1),
                            differs_by_row ? abs(parts.varying) : scale,
                            is_log ? -log(y) : literal(y, 0)};
}

}  // namespace cenote::passes
