// Finds a regression whose columns each have scales of their own, and decides whether to sweep it.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/linear_predictor.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/shrink/local_scales.h"
#include "compiler/passes/shrink/sweep_builder.h"
#include "compiler/passes/stand_ins.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

/// With fewer, NUTS and its learned centring do well enough, and better where columns correlate.
constexpr std::size_t fewest_columns = 40;
/// With fewer, a group's own effects and its noise pin each other.
constexpr std::size_t fewest_rows_a_group = 3;
/// Each is a function of generated code.
constexpr std::size_t most_blocks = 32;

/// A gradient that integrates the effects out is preferred below this many multiplications, and
/// below this many times those of a sweep.
constexpr double cheap_gradient = 1e6;
constexpr double sweeps_in_a_gradient = 8;
/// What the scales and the draws of one effect cost in a sweep, as multiplications.
constexpr double operations_an_effect = 100;
/// With about as many effects as rows, it is preferred below this.
constexpr double dear_gradient = 3e7;

/// Only one effect may be flat, so that no two can lack a posterior together.
LatentGaussian with_one_flat_effect(const ir::Program& program, const LatentGaussian& latent) {
  const auto is_flat = [](const ir::Random& prior) { return !prior.distribution->is_proper(); };
  const auto kept = std::ranges::find_if(latent.effects, [&](const ir::Random& prior) {
    const std::vector<const LinearTerm*> terms = latent.terms_with(prior.value);
    return is_flat(prior) && prior.axes.empty() && terms.size() == 1 &&
           terms[0]->design->is_literal(1) && terms[0]->factor->is_literal(1);
  });
  return without(program, latent, [&](ir::Expr effect) {
    return is_flat(latent.prior_of(effect)) &&
           (kept == latent.effects.end() || effect != kept->value);
  });
}

/// An effect in the location of many columns' effects is left to NUTS. In a sweep it would move all
/// their coefficients, and the data would pin it.
LatentGaussian without_common_locations(const ir::Program& program, const LatentGaussian& latent) {
  ir::ExprSet common;
  for (const LinearTerm& term :
       latent.effects.empty() ? std::vector<LinearTerm>() : latent.likelihoods[0].terms) {
    if (!term.deviation || size_of(term.inner) == 1) {
      continue;
    }
    for (const ir::Expr node : ir::reachable({location_of(latent.prior_of(term.effect()))})) {
      if (!(term.inner - node->axes).empty()) {
        common.insert(node);
      }
    }
  }
  return without(program, latent, [&](ir::Expr effect) { return common.contains(effect); });
}

std::optional<RegressionForm> regression_of(const ir::Program& program,
                                            const LinearLikelihood& linear) {
  const LatentGaussian latent =
      with_one_flat_effect(program, find_latent_gaussian(program, {linear}));
  return deepest_form(program, without_common_locations(program, latent));
}

/// Only the mixtures that are its effects become scales, since NUTS could not move a choice.
ir::Program with_spikes_and_slabs(const ir::Program& program, const LinearLikelihood& linear) {
  const auto form =
      regression_of(with_mixtures_as_scales(program, [](ir::Expr) { return true; }), linear);
  const ir::Exprs effects = form ? effects_of(*form) : ir::Exprs();
  return with_mixtures_as_scales(
      program, [&](ir::Expr parameter) { return std::ranges::count(effects, parameter) > 0; });
}

std::optional<std::string> why_unfit(const std::optional<RegressionForm>& form) {
  if (!form || form->columns() == form->blocks.size()) {
    return "has no block of columns left whose effects are Gaussian, under one noise for a group";
  }
  if (form->blocks.size() > most_blocks) {
    return fmt::format("has more than {} terms with effects", most_blocks);
  }
  if (form->likelihood.row.extent < fewest_rows_a_group * form->groups.axis().extent) {
    return fmt::format("has fewer than {} rows for each group", fewest_rows_a_group);
  }
  const auto is_on_own_axis = [&](const ColumnBlock& block) {
    return !block.local || block.local->deviation->maps[0] == form->groups.group_of_row;
  };
  if (!std::ranges::all_of(form->blocks, is_on_own_axis)) {
    return "has a factor with a level without rows, or one that is declared after its columns' "
           "factor";
  }
  return std::nullopt;
}

/// The most that a gradient with the effects integrated out is worth. Where the effects can fit
/// the rows exactly, each is pinned by the others, and sweeps mix slowly unless few are in use.
double worth_of_integrating(const ColumnSweepBuilder& builder) {
  const RegressionForm& form = builder.form();
  double effects = 0;
  for (const ColumnBlock& block : form.blocks) {
    effects += size_of(block.inner) * (block.local ? form.groups.axis().extent : 1);
  }
  const double effects_a_row = effects / form.likelihood.row.extent;
  if (effects_a_row > 0.5 && !builder.favours_few_effects()) {
    return effects_a_row > 1.1 ? HUGE_VAL : dear_gradient;
  }
  const double sweep_cost =
      2 * std::min(form.plain_cost(), 2 * form.folded_cost()) + operations_an_effect * effects;
  return std::max(cheap_gradient, sweeps_in_a_gradient * sweep_cost);
}

/// Whether NUTS with the grouped kernel would be quicker, for the program as it was given.
bool is_better_integrated(const ir::Program& program, std::size_t position,
                          const ColumnSweepBuilder& builder,
                          const std::set<std::string>& disabled) {
  const std::optional<GaussianLikelihood> gaussian = as_gaussian(program.likelihoods[position]);
  if (!gaussian || disabled.contains(rewrite::marginalise)) {
    return false;
  }
  const Answer answer =
      solve_by_groups(program, find_latent_gaussian(program, {{position, *gaussian}}), disabled);
  const Offer* offer = std::get_if<Offer>(&answer);
  if (offer == nullptr) {
    return false;
  }
  const auto is_taken = [&](const ColumnBlock& any) {
    const std::optional<LinearTerm>& term = any.local ? any.local : any.shared;
    return term && size_of(any.inner) > 1 && std::ranges::count(offer->effects, term->effect()) > 0;
  };
  const ColumnBlock& widest = *builder.widest_with_scales();
  if (is_taken(widest)) {
    return offer->cost < worth_of_integrating(builder);
  }
  // Beside other columns that are integrated out, NUTS is no slower while the rows outnumber these.
  return std::ranges::any_of(builder.form().blocks, is_taken) &&
         size_of(widest.inner) < gaussian->row.extent && offer->cost < dear_gradient;
}

/// Returns the reason, if it does nothing.
std::optional<std::string> try_to_shrink(ir::Program& program, std::size_t position,
                                         const std::set<std::string>& disabled) {
  ir::Program trial = program;
  const std::optional<GaussianLikelihood> gaussian = as_gaussian(trial.likelihoods[position]);
  if (!gaussian) {
    ir::Exprs& arguments = trial.likelihoods[position].arguments;
    std::ranges::transform(arguments, arguments.begin(), under_one_exponential);
  }
  const std::optional<LinearLikelihood> linear =
      gaussian ? LinearLikelihood{position, *gaussian} : with_stand_in(trial, position);
  if (!linear) {
    return "has no linear predictor";
  }
  trial = with_spikes_and_slabs(trial, *linear);
  const std::optional<RegressionForm> form = regression_of(trial, *linear);
  if (std::optional<std::string> reason = why_unfit(form)) {
    return reason;
  }
  ColumnSweepBuilder builder(std::move(trial), position, *form);
  const ColumnBlock* widest = builder.widest_with_scales();
  if (widest == nullptr) {
    return "has no effects with scales that belong to one column";
  }
  if (size_of(widest->inner) < fewest_columns && !disabled.contains(rewrite::noncentre)) {
    return fmt::format("has fewer than {} columns with scales of their own", fewest_columns);
  }
  if (is_better_integrated(program, position, builder, disabled)) {
    return "has effects that are better integrated out";
  }
  program = builder.finish(disabled);
  program.notes.push_back({rewrite::shrink, true,
                           fmt::format("each of {} has its own scales drawn, and then its effects",
                                       counted(size_of(widest->inner), "column"))});
  return std::nullopt;
}

}  // namespace

ir::Program sweep_columns(ir::Program program, const std::set<std::string>& disabled) {
  for (std::size_t i = 0;
       i < program.likelihoods.size() && program.blocks.empty() && !program.columns; ++i) {
    const std::string name = program.likelihoods[i].name;
    if (const std::optional<std::string> reason = try_to_shrink(program, i, disabled)) {
      program.notes.push_back({rewrite::shrink, false, name + " " + *reason});
    }
  }
  return program;
}

}  // namespace cenote::passes
