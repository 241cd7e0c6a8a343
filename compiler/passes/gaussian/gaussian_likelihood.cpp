#include "compiler/passes/gaussian/gaussian_likelihood.h"

#include "compiler/ir/build.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {

std::optional<GaussianLikelihood> as_gaussian(const ir::Random& likelihood) {
  if (likelihood.distribution->gaussian == ir::GaussianForm::None) {
    return std::nullopt;
  }
  const bool is_log = likelihood.distribution->gaussian == ir::GaussianForm::OfLog;
  const ir::Axis row = likelihood.axes[0];
  const ir::Expr y = likelihood.value;
  const ir::Expr scale = likelihood.argument(ir::Role::Scale);
  const Product parts = split_product(scale);
  const bool differs_by_row = has(parts.fixed->axes, row);
  return GaussianLikelihood{row,
                            is_log ? log(y) : y,
                            likelihood.argument(ir::Role::Location),
                            differs_by_row ? abs(parts.fixed) : literal(y, 1),
                            differs_by_row ? abs(parts.varying) : scale,
                            is_log ? -log(y) : literal(y, 0)};
}

}  // namespace cenote::passes
