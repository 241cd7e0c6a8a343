#include "compiler/passes/gaussian/scale_mixture.h"

#include "compiler/ir/build.h"

namespace cenote::passes {

bool is_scale_mixture(const ir::Random& prior) { return prior.distribution->is_scale_mixture; }

ir::Expr location_of(const ir::Random& prior) {
  const ir::Expr location = prior.argument(ir::Role::Location);
  return location ? location : literal(prior.value, 0);
}

ScaleMixture as_scale_mixture(const ir::Random& prior) {
  const ir::Expr scale = prior.argument(ir::Role::Scale);
  if (prior.distribution->mixing == nullptr) {
    return {scale};
  }
  const std::string name = prior.name + " mixing";
  const ir::Expr variate = scale->graph->argument(name, prior.axes, ir::Sign::Positive);
  const auto [distribution, arguments, power] = prior.distribution->mixing(prior.arguments);
  return {scale * exp(power * log(variate)),
          ir::Random{name, prior.span, prior.axes, variate, distribution, arguments}};
}

}  // namespace cenote::passes
