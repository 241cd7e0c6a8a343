#include "compiler/passes/gaussian/scale_mixture.h"

#include "compiler/ir/build.h"

namespace cenote::passes {

bool is_scale_mixture(const ir::Random& prior) {
  const std::string& name = prior.distribution->name;
  return name == "normal" || name == "flat" || name == "laplace" || name == "student_t" ||
         name == "cauchy";
}

ir::Expr location_of(const ir::Random& prior) {
  return prior.arguments.empty() ? literal(prior.value, 0)
                                 : prior.arguments[prior.arguments.size() - 2];
}

ScaleMixture as_scale_mixture(const ir::Random& prior) {
  const std::string& name = prior.distribution->name;
  if (name == "flat") {
    return {};
  }
  const ir::Expr scale = prior.arguments.back();
  if (name == "normal") {
    return {scale};
  }

  ir::Random mixing{prior.name + " mixing", prior.span, prior.axes};
  mixing.value = scale->graph->argument(mixing.name, prior.axes, ir::Sign::Positive);
  if (name == "laplace") {
    mixing.distribution = ir::find_distribution("exponential");
    mixing.arguments = {literal(scale, 0.5)};
    return {scale * exp(0.5 * log(mixing.value)), mixing};
  }
  const ir::Expr half_freedom = name == "cauchy" ? literal(scale, 0.5) : 0.5 * prior.arguments[0];
  mixing.distribution = ir::find_distribution("gamma");
  mixing.arguments = {half_freedom, half_freedom};
  return {scale * exp(-0.5 * log(mixing.value)), mixing};
}

}  // namespace cenote::passes
