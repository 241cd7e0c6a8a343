// The collapsed Gibbs sampler of Papaspiliopoulos, Roberts and Zanella (2020). The effects stay in
// the position, and the program keeps its whole density. Each block gets a second form of it, in
// which that block is integrated out and all other effects are held.

#include <algorithm>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/sparse/blocks.h"
#include "compiler/passes/sparse/primitives.h"
#include "support/text.h"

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

/// Puts the sweeps into a program.
class SweepBuilder {
 public:
  SweepBuilder(ir::Program program, LatentGaussian latent)
      : program_(std::move(program)), latent_(std::move(latent)) {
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

  /// Returns the multiplications in its gradient, or nothing if that would be too many.
  std::optional<double> add_block(const ir::ExprSet& effects, double most_operations) {
    const LatentGaussian own = given_the_rest(effects);
    SparseModel model = sparse_model_of_steps(own, present_variables_);
    const std::shared_ptr<const QuadraticForm> form =
        QuadraticForm::analyse(std::move(model.structure), most_operations);
    if (!form) {
      return std::nullopt;
    }
    const SparseCall call = sparse_call(form, model);
    ir::SweptBlock block{.steps = sparse_draws(call, own.values()),
                         .replaced_terms = likelihood_terms_,
                         .terms = model.log_normalisers,
                         .pinning = scales_outside(effects)};
    block.terms.push_back(sparse_log_integral(call));
    for (const Expr effect : own.values()) {
      block.variables.push_back(variables_.at(effect));
      block.replaced_terms.push_back(prior_terms_.at(effect));
    }
    program_.blocks.push_back(std::move(block));
    return form->operations_a_gradient();
  }

  ir::Program finish() { return substitute(std::move(program_), values_); }

 private:
  std::size_t add_term(Expr term) {
    program_.terms.push_back(term);
    return program_.terms.size() - 1;
  }

  /// Their density is a term, so that no later rewrite changes them. `prior` is made normal, since
  /// all blocks must share one mixing variate.
  void add_variables(ir::Random& prior) {
    const SparseModel::Effect effect(prior, literal(prior.value, 0));
    const Expr variables = variables_[prior.value] =
        program_.graph->argument(prior.name, prior.axes);
    values_[prior.value] = effect.origin + variables;
    prior_terms_[prior.value] = add_term(effect.log_prior(variables));
    remove_prior(program_, effect.prior.value, effect.mixing);
    program_.priors.push_back({prior.name, prior.span, prior.axes, variables, &ir::flat()});
    if (effect.mixing) {
      prior.arguments = {location_of(prior), effect.scale};
      prior.distribution = &ir::normal();
    }
  }

  void hold_parameters() {
    ir::Exprs means;
    for (const LinearLikelihood& likelihood : latent_.likelihoods) {
      means.push_back(likelihood.gaussian.mean);
    }
    held_ = values_;
    for (const Expr node : ir::reachable(substitute(means, values_))) {
      if (node->op == ir::Op::Argument) {
        held_[node] = program_.graph->argument(node->name + " held", node->axes, node->sign,
                                               ir::Stage::Sweep);
        program_.held.push_back({node, held_[node]});
      }
    }
    for (const Expr effect : latent_.values()) {
      present_variables_[effect] = at_present(variables_.at(effect));
    }
  }

  /// As it is when a sweep begins.
  Expr at_present(Expr expr) const { return ir::substitute({expr}, held_)[0]; }

  /// A block's effects, with all else in the response. That is the present residual, and the terms
  /// are changes from the present, so that large effects cost no digits.
  LatentGaussian given_the_rest(const ir::ExprSet& effects) const {
    LatentGaussian own = restricted_to(latent_, effects);
    for (std::size_t i = 0; i < own.likelihoods.size(); ++i) {
      GaussianLikelihood& gaussian = own.likelihoods[i].gaussian;
      gaussian.response = gaussian.response - at_present(gaussian.mean);
      for (const LinearTerm& term : latent_.likelihoods[i].terms) {
        if (term.factor->varies()) {
          std::ranges::copy(change_by_factor(term), std::back_inserter(own.likelihoods[i].terms));
        }
      }
    }
    return own;
  }

  std::vector<LinearTerm> change_by_factor(const LinearTerm& term) const {
    const LinearTerm offset{term.design, term.factor - at_present(term.factor), {}, term.inner};
    if (!term.deviation) {
      return {offset};
    }
    const Expr deviation = ir::substitute({term.deviation}, present_variables_)[0];
    return by_column({offset.design * deviation, offset.factor, {}, offset.inner});
  }

  ir::Exprs scales_outside(const ir::ExprSet& effects) const {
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

  ir::Program program_;
  LatentGaussian latent_;
  std::vector<std::size_t> likelihood_terms_;
  // By effect.
  std::unordered_map<Expr, std::size_t> prior_terms_;
  ir::ExprMap variables_;
  ir::ExprMap values_;
  ir::ExprMap present_variables_;
  ir::ExprMap held_;  // also by each parameter that a mean reads
};

std::string describe(const LatentGaussian& latent, const std::vector<ir::ExprSet>& blocks) {
  std::vector<std::string> lists;
  for (const ir::ExprSet& block : blocks) {
    std::vector<std::string> names;
    for (const ir::Random& prior : restricted_to(latent, block).effects) {
      names.push_back(prior.name);
    }
    lists.push_back(join(names, ", "));
  }
  return fmt::format("{} are drawn in turn, each exactly, given the others: {}",
                     counted(blocks.size(), "block"), join(lists, "; then "));
}

}  // namespace

Answer solve_by_sweeps(const ir::Program& program, const LatentGaussian& valid,
                       const std::set<std::string>& /*disabled*/) {
  const LatentGaussian latent = with_effects_that_fit(program, valid);
  if (const std::optional<Refusal> refusal = refuse_if_simple(latent)) {
    return *refusal;
  }
  if (std::ranges::any_of(latent.likelihoods, [](const LinearLikelihood& likelihood) {
        return changing_offsets_in(likelihood) > most_changing_offsets;
      })) {
    return Refusal{"has too many effects that are multiplied by parameters"};
  }
  if (std::ranges::count(latent.effects, &ir::walk(), &ir::Random::distribution) > 0) {
    return Refusal{"has a walk among its effects"};
  }
  const double most_operations = largest_cost_ratio * cost_of_sampling(latent);
  Refusal too_dear{"has effects whose blocks would cost too much"};
  const std::vector<ir::ExprSet> blocks = split_into_blocks(latent, most_operations);
  if (blocks.size() < 2) {
    return blocks.empty() ? too_dear : Refusal{"has effects that would all be in one block"};
  }
  SweepBuilder builder(program, latent);
  Offer offer{{}, cost_of_sampling(latent), {{rewrite::sweep, true, describe(latent, blocks)}}};
  for (const ir::ExprSet& block : blocks) {
    const std::optional<double> cost = builder.add_block(block, most_operations);
    if (!cost) {
      return too_dear;
    }
    offer.cost += *cost;
  }
  offer.apply = [swept = builder.finish()](ir::Program given) {
    ir::Program result = swept;
    result.notes = std::move(given.notes);
    return result;
  };
  return offer;
}

}  // namespace cenote::passes
