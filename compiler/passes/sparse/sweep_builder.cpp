#include "compiler/passes/sparse/sweep_builder.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/sparse/blocks.h"
#include "compiler/passes/sparse/primitives.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using math::sparse::QuadraticForm;

/// Each pair of such offsets is one more sum over the rows.
constexpr std::size_t most_changing_offsets = 12;

/// Those along which a term's factor differs.
ir::Axes inner_axes_of_factor(const LinearTerm& term) {
  return term.inner - (term.inner - term.factor->axes);
}

/// An offset as terms of one column each.
std::vector<LinearTerm> by_column(const LinearTerm& offset) {
  const ir::Axes own_factors = inner_axes_of_factor(offset);
  std::vector<LinearTerm> columns{{sum(offset.inner - own_factors, offset.design), offset.factor}};
  for (const ir::Axis axis : own_factors) {
    std::vector<LinearTerm> finer;
    for (const LinearTerm& column : columns) {
      for (std::size_t i = 0; i < axis.extent; ++i) {
        finer.push_back({at(column.design, axis, i), at(column.factor, axis, i)});
      }
    }
    columns = std::move(finer);
  }
  return columns;
}

std::size_t changing_offsets_in(const LinearLikelihood& likelihood) {
  std::size_t count = 0;
  for (const LinearTerm& term : likelihood.terms) {
    if (term.deviation && term.factor->varies()) {
      count += size_of(inner_axes_of_factor(term));
    }
  }
  return count;
}

bool reads_any(const LinearLikelihood& likelihood, const ir::ExprSet& effects) {
  return std::ranges::any_of(likelihood.terms, [&](const LinearTerm& term) {
    return term.deviation && effects.contains(term.effect());
  });
}

}  // namespace

std::optional<Refusal> refuse_many_multipliers(const LatentGaussian& latent) {
  if (std::ranges::any_of(latent.likelihoods, [](const LinearLikelihood& likelihood) {
        return changing_offsets_in(likelihood) > most_changing_offsets;
      })) {
    return Refusal{"has too many effects that are multiplied by parameters"};
  }
  return std::nullopt;
}

SweepBuilder::SweepBuilder(ir::Program program, LatentGaussian latent, ir::ExprSet variates)
    : program_(std::move(program)), latent_(std::move(latent)), variates_(std::move(variates)) {
  for (const LinearLikelihood& likelihood : latent_.likelihoods) {
    const ir::Random& statement = program_.likelihoods[likelihood.position];
    likelihood_terms_.push_back(add_term(total(statement.axes, statement.log_density())));
  }
  remove_likelihoods(program_, latent_);
  for (ir::Random& prior : latent_.effects) {
    add_variables(prior);
  }
  hold_parameters();
}

std::optional<double> SweepBuilder::add_block(const ir::ExprSet& effects, double most_operations) {
  const LatentGaussian own = given_the_rest(effects);
  SparseModel model = sparse_model_of_steps(own, present_variables_);
  const std::shared_ptr<const QuadraticForm> form =
      QuadraticForm::analyse(std::move(model.structure), most_operations);
  if (!form) {
    return std::nullopt;
  }
  const SparseCall call = sparse_call(form, model);
  ir::SweptBlock block{.steps = sparse_draws(call, own.values()),
                       .terms = model.log_normalisers,
                       .pinning = scales_outside(effects)};
  block.terms.push_back(sparse_log_integral(call));
  for (std::size_t i = 0; i < likelihood_terms_.size(); ++i) {
    if (reads_any(latent_.likelihoods[i], effects)) {
      block.replaced_terms.push_back(likelihood_terms_[i]);
    }
  }
  for (const Expr effect : own.values()) {
    block.variables.push_back(variables_.at(effect));
    block.replaced_terms.push_back(prior_terms_.at(effect));
  }
  program_.blocks.push_back(std::move(block));
  return form->operations_a_gradient();
}

std::size_t SweepBuilder::add_term(Expr term) {
  program_.terms.push_back(term);
  return program_.terms.size() - 1;
}

/// Their density is a term, so that no later rewrite changes them. `prior` is made normal, since
/// all blocks must share one mixing variate.
void SweepBuilder::add_variables(ir::Random& prior) {
  const SparseModel::Effect effect(prior, literal(prior.value, 0));
  const Expr variables = variables_[prior.value] = program_.graph->argument(prior.name, prior.axes);
  values_[prior.value] = effect.origin + variables;
  prior_terms_[prior.value] = add_term(effect.log_prior(variables));
  remove_prior(program_, effect.prior.value, effect.mixing);
  program_.priors.push_back({prior.name, prior.span, prior.axes, variables, &ir::flat()});
  if (effect.mixing) {
    prior.arguments = {location_of(prior), effect.scale};
    prior.distribution = &ir::normal();
  }
}

void SweepBuilder::hold_parameters() {
  ir::Exprs read;
  for (const LinearLikelihood& likelihood : latent_.likelihoods) {
    read.insert(read.end(), {likelihood.gaussian.mean, likelihood.gaussian.known_scale});
  }
  held_ = values_;
  for (const Expr node : ir::reachable(substitute(read, values_))) {
    if (node->op == ir::Op::Argument) {
      held_[node] =
          program_.graph->argument(node->name + " held", node->axes, node->sign, ir::Stage::Sweep);
      program_.held.push_back({node, held_[node]});
    }
  }
  for (const Expr effect : latent_.values()) {
    present_variables_[effect] = at_present(variables_.at(effect));
  }
}

/// As it is when a sweep begins.
Expr SweepBuilder::at_present(Expr expr) const { return ir::substitute({expr}, held_)[0]; }

Expr SweepBuilder::with_variates_held(Expr expr) const {
  ir::ExprMap held = held_;
  std::erase_if(held, [&](const auto& entry) { return !variates_.contains(entry.first); });
  return ir::substitute({expr}, held)[0];
}

bool SweepBuilder::may_move(Expr expr) const {
  return std::ranges::any_of(ir::reachable({expr}), [&](Expr node) {
    return node->op == ir::Op::Argument && !variates_.contains(node);
  });
}

/// A block's effects, with all else in the response. That is the present residual, and the terms
/// are changes from the present, so that large effects cost no digits.
LatentGaussian SweepBuilder::given_the_rest(const ir::ExprSet& effects) const {
  LatentGaussian own = restricted_to(latent_, effects);
  for (std::size_t i = 0; i < own.likelihoods.size(); ++i) {
    GaussianLikelihood& gaussian = own.likelihoods[i].gaussian;
    gaussian.response = at_present(gaussian.response) - at_present(gaussian.mean);
    gaussian.log_jacobian = with_variates_held(gaussian.log_jacobian);
    gaussian.known_scale = at_present(gaussian.known_scale);
    for (const LinearTerm& term : latent_.likelihoods[i].terms) {
      if (may_move(term.factor)) {
        std::ranges::copy(change_by_factor(term), std::back_inserter(own.likelihoods[i].terms));
      }
    }
  }
  std::erase_if(own.likelihoods,
                [&](const LinearLikelihood& rows) { return !reads_any(rows, effects); });
  return own;
}

std::vector<LinearTerm> SweepBuilder::change_by_factor(const LinearTerm& term) const {
  const LinearTerm offset{term.design, term.factor - at_present(term.factor), {}, term.inner};
  if (!term.deviation) {
    return {offset};
  }
  const Expr deviation = ir::substitute({term.deviation}, present_variables_)[0];
  return by_column({offset.design * deviation, offset.factor, {}, offset.inner});
}

ir::Exprs SweepBuilder::scales_outside(const ir::ExprSet& effects) const {
  ir::Exprs scales;
  for (const Expr effect : latent_.values()) {
    if (!effects.contains(effect)) {
      scales.push_back(program_.terms[prior_terms_.at(effect)]);
      for (const LinearTerm* term : latent_.terms_with(effect)) {
        scales.push_back(term->factor);
      }
    }
  }
  return scales;
}

}  // namespace cenote::passes
