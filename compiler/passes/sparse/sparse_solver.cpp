#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/sparse/primitives.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using math::sparse::QuadraticForm;

/// Effects whose scales are known make no funnel, so integrating them out saves few steps.
constexpr double largest_cost_ratio_without_funnel = 4;

ir::Program apply_sparse(ir::Program program, const LatentGaussian& latent,
                         const SparseModel& model,
                         const std::shared_ptr<const QuadraticForm>& form) {
  remove_likelihoods(program, latent);
  const SparseCall call = sparse_call(form, model);
  program.terms.push_back(sparse_log_integral(call));
  std::ranges::copy(model.log_normalisers, std::back_inserter(program.terms));

  const ir::Exprs draws = sparse_draws(call, latent.values());
  ir::ExprMap recovered;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const SparseModel::Effect& effect = model.effects[i];
    recovered[effect.prior.value] = effect.origin + draws[i];
    remove_prior(program, effect.prior.value, effect.mixing);
  }
  return substitute(std::move(program), recovered);
}

}  // namespace

std::optional<Refusal> refuse_if_simple(const LatentGaussian& latent) {
  if (latent.effects.empty() || !latent.has_levels() || is_grouped_regression(latent)) {
    return Refusal{
        "has no Gaussian effects that enter its mean linearly and nothing else, beyond those of "
        "one factor and the shared ones"};
  }
  return std::nullopt;
}

Answer solve_sparsely(const ir::Program& program, const LatentGaussian& valid,
                      const std::set<std::string>& disabled) {
  const LatentGaussian latent = with_effects_that_fit(program, valid);
  if (const std::optional<Refusal> refusal = refuse_if_simple(latent)) {
    return *refusal;
  }
  SparseModel model = sparse_model_of(latent);
  const std::size_t variables = model.structure.variables;
  const std::shared_ptr<const QuadraticForm> form = QuadraticForm::analyse(
      std::move(model.structure),
      std::min(latent.has_process() && !disabled.contains(rewrite::dense)
                   ? cost_of_dense_factor(latent)
                   : HUGE_VAL,
               cost_of_sampling(latent) *
                   (latent.has_funnel() ? largest_cost_ratio : largest_cost_ratio_without_funnel)));
  if (!form) {
    return Refusal{"has effects whose sparse factor would cost too much"};
  }
  Offer offer{latent.values(), form->operations_a_gradient()};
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
