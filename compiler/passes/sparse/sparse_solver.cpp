#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/sparse/primitives.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using math::sparse::QuadraticForm;

/// Effects whose scales are known make no funnel, so integrating them out saves few steps.
constexpr double largest_cost_ratio_without_funnel = 4;

ir::Program apply_sparse(ir::Program program, const LatentGaussian& latent,
                         const SparseModel& model, std::shared_ptr<const QuadraticForm> form) {
  for (const LinearLikelihood& likelihood : latent.likelihoods | std::views::reverse) {
    program.likelihoods.erase(program.likelihoods.begin() +
                              static_cast<std::ptrdiff_t>(likelihood.position));
  }
  const SparseCall call{form, sparse_gram(form, model.data, model.flat), model.inputs};
  program.terms.push_back(sparse_log_integral(call));
  std::ranges::copy(model.log_normalisers, std::back_inserter(program.terms));

  ir::Exprs effects(latent.effects.size());
  std::ranges::transform(latent.effects, effects.begin(), &ir::Random::value);
  const ir::Exprs draws = sparse_draws(call, effects);
  ir::ExprMap recovered;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const auto& [prior, origin, mean, scale, mixing] = model.effects[i];
    recovered[prior.value] = origin + draws[i];
    const auto place = std::ranges::find(program.priors, prior.value, &ir::Random::value);
    if (mixing) {
      *place = *mixing;
    } else {
      program.priors.erase(place);
    }
  }
  return substitute(std::move(program), recovered);
}

}  // namespace

Answer solve_sparsely(const ir::Program& program, const LatentGaussian& valid,
                      const std::set<std::string>& /*disabled*/) {
  const LatentGaussian latent = with_effects_that_fit(program, valid);
  if (latent.effects.empty() || !latent.has_levels() || is_grouped_regression(latent)) {
    return Refusal{"has no Gaussian effects beyond those of one factor and the shared ones"};
  }
  SparseModel model = sparse_model_of(latent);
  const std::size_t variables = model.structure.variables;
  const std::shared_ptr<const QuadraticForm> form = QuadraticForm::analyse(
      std::move(model.structure),
      cost_of_sampling(latent) *
          (latent.has_funnel() ? largest_cost_ratio : largest_cost_ratio_without_funnel));
  if (!form) {
    return Refusal{"has effects whose sparse factor would cost too much"};
  }
  Offer offer{{}, form->operations_a_gradient()};
  for (const ir::Random& prior : latent.effects) {
    offer.effects.push_back(prior.value);
  }
  offer.notes.push_back(
      {rewrite::sparse, true,
       fmt::format("one sparse Cholesky factor takes all {} at once, in {:.0f} multiplications",
                   counted(variables, "effect"), form->pattern().operations())});
  offer.apply = [=](ir::Program given) {
    return apply_sparse(std::move(given), latent, model, form);
  };
  return offer;
}

}  // namespace cenote::passes
