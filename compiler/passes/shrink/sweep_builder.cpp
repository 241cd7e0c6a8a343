#include "compiler/passes/shrink/sweep_builder.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/shrink/local_scales.h"
#include "compiler/passes/shrink/shares.h"
#include "compiler/passes/stand_ins.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// A gamma variate of a small shape can underflow, and an sd's square must not.
constexpr double least_factor = 1e-70;

/// An effect's location of 0, times a sampled multiplier, leaves columns of zeros in the mean.
Expr without_zeros(Expr expr) {
  return ir::rewrite({expr}, [](Expr node, const ir::Exprs& operands) {
    const bool is_zero =
        node->op == ir::Op::Multiply && (operands[0]->is_literal(0) || operands[1]->is_literal(0));
    return is_zero ? literal(node, 0) : rebuild(node, operands);
  })[0];
}

/// An argument that is not a plain number is taken as 1.
bool lacks_mean(const ir::Random& prior) {
  std::vector<double> arguments;
  for (const Expr argument : prior.arguments) {
    const std::optional<std::vector<double>> known = ir::known_values(argument);
    arguments.push_back(known ? known->front() : 1);
  }
  const ir::Distribution& distribution = *prior.distribution;
  return distribution.is_proper() &&
         !(distribution.mean && std::isfinite(distribution.mean(arguments.data())));
}

RegressionForm without_zeros(RegressionForm form) {
  std::erase_if(form.blocks, [](const ColumnBlock& block) {
    return !block.shared && !block.local && without_zeros(block.design)->is_literal(0);
  });
  if (form.offset) {
    form.offset = without_zeros(form.offset);
    form.offset = form.offset->is_literal(0) ? Expr() : form.offset;
  }
  return form;
}

}  // namespace

ColumnSweepBuilder::ColumnSweepBuilder(ir::Program program, std::size_t likelihood,
                                       RegressionForm form)
    : program_(std::move(program)),
      likelihood_(program_.likelihoods[likelihood]),
      form_(without_zeros(std::move(form))),
      group_(form_.groups.axis()),
      sweep_{form_.groups.group_of_row} {
  program_.likelihoods.erase(program_.likelihoods.begin() +
                             static_cast<std::ptrdiff_t>(likelihood));
  std::ranges::copy(effects_of(form_), std::inserter(effects_, effects_.end()));
  std::ranges::stable_sort(form_.blocks, {}, [](const ColumnBlock& block) {
    return std::tuple(size_of(block.inner), !block.design->is_literal(1), !block.local);
  });
  for (const ColumnBlock& block : form_.blocks) {
    ir::SweptColumns& swept =
        sweep_.blocks.emplace_back(ir::SweptColumns{block.inner, block.design, block.design});
    if (const Expr mean = known_and_sampled_mean(program_, form_, block); !mean->is_literal(0)) {
      swept.mean = mean;
    }
    swept.is_intercept =
        block.design->is_literal(1) && block.inner.empty() && (block.shared || block.local);
    if (block.shared) {
      swept.shared = take_effect(*block.shared);
    }
    if (block.local) {
      swept.local = take_effect(*block.local);
    }
  }
  if (std::optional<Unshared> unshared =
          unshare(program_, sweep_.blocks.back(), uses_beside(sweep_.blocks.size() - 1))) {
    values_.merge(unshared->values);
    sweep_.coupling = unshared->log_prior;
  }
  for (std::size_t i = 0; i < sweep_.blocks.size(); ++i) {
    scales_.push_back(find_local_scales(program_, sweep_.blocks[i], group_, uses_beside(i)));
  }
}

/// The variable is what the effect adds to its coefficient, so a multiplier is part of its sd.
ir::ColumnEffects ColumnSweepBuilder::take_effect(const LinearTerm& term) {
  const auto prior = std::ranges::find(program_.priors, term.effect(), &ir::Random::value);
  const ScaleMixture mixture = as_scale_mixture(*prior);
  const Expr variables = program_.graph->argument(prior->name, prior->axes);
  const Expr factor =
      term.factor->varies() ? form_.groups.per_group(term.factor) + least_factor : term.factor;
  has_cauchy_tails_ = has_cauchy_tails_ || (size_of(term.inner) > 1 && lacks_mean(*prior));
  const Expr location = location_of(*prior);
  const bool is_moved =
      location->varies() && !term.factor->varies() && ir::dependents({location}, effects_).empty();
  values_[prior->value] = location + variables / factor;
  variables_.push_back({prior->name, prior->span, prior->axes, variables, &ir::flat()});
  if (mixture.mixing) {
    *prior = *mixture.mixing;
  } else {
    program_.priors.erase(prior);
  }
  return {variables,
          mixture.scale ? factor * (mixture.scale + least_factor) : literal(factor, HUGE_VAL),
          is_moved ? factor * location : Expr()};
}

ir::Exprs ColumnSweepBuilder::uses_beside(std::size_t block) const {
  ir::Exprs uses = likelihood_at(offset()).arguments;
  for (std::size_t i = 0; i < sweep_.blocks.size(); ++i) {
    if (sweep_.blocks[i].mean) {
      uses.push_back(sweep_.blocks[i].mean);
    }
    if (i != block) {
      std::ranges::copy(sweep_.blocks[i].sds(), std::back_inserter(uses));
    }
  }
  return uses;
}

const ColumnBlock* ColumnSweepBuilder::widest_with_scales() const {
  for (std::size_t i = scales_.size(); i-- > 0;) {
    if (!scales_[i].empty() && size_of(form_.blocks[i].inner) > 1) {
      return &form_.blocks[i];
    }
  }
  return nullptr;
}

bool ColumnSweepBuilder::favours_few_effects() const {
  const ir::ExprSet& scales = scales_[widest_with_scales() - form_.blocks.data()];
  return has_cauchy_tails_ || std::ranges::any_of(program_.priors, [&](const ir::Random& prior) {
           return scales.contains(prior.value) && (prior.shares || lacks_mean(prior));
         });
}

Expr ColumnSweepBuilder::fit_of_columns() const {
  Expr fit = program_.graph->literal(0);
  for (const ir::SweptColumns& block : sweep_.blocks) {
    Expr coefficients = block.mean ? block.mean : literal(fit, 0);
    for (const ir::ColumnEffects* level : block.levels()) {
      coefficients = coefficients + level->variables;
    }
    fit = fit + sum(block.inner, block.design * gather(coefficients, {sweep_.group_of_row}));
  }
  return fit;
}

ir::Random ColumnSweepBuilder::likelihood_at(Expr mean) const {
  ir::Random statement = likelihood_;
  const Expr placeholder = program_.graph->argument("predictor", likelihood_.axes);
  statement.arguments =
      ir::substitute(ir::substitute(statement.arguments, {{form_.likelihood.mean, placeholder}}),
                     {{placeholder, mean}});
  return statement;
}

void ColumnSweepBuilder::add_priors_of_effects() {
  for (const ir::SweptColumns& block : sweep_.blocks) {
    for (const ir::ColumnEffects* level : block.levels()) {
      const Expr sd = level->sd;
      const ir::Axes& axes = level->variables->axes;
      if (!sd->is_literal(HUGE_VAL)) {
        program_.terms.push_back(
            total(axes, ir::unit_normal(level->variables * (1 / sd)) - log(sd)));
      }
    }
  }
}

void ColumnSweepBuilder::add_rows(const std::set<std::string>& disabled) {
  const GaussianLikelihood& gaussian = form_.likelihood;
  sweep_.precision = 1 / square(form_.groups.per_group(gaussian.scale));
  sweep_.fit = program_.graph->argument(likelihood_.name + " fit", likelihood_.axes);
  sweep_.log_likelihood =
      total(likelihood_.axes, likelihood_at(offset() + sweep_.fit).log_density());
  if (as_gaussian(likelihood_)) {
    sweep_.response = (gaussian.response - offset()) / gaussian.known_scale;
    sweep_.folds = !disabled.contains(rewrite::fold) && form_.gains_from_folding();
    for (ir::SweptColumns& block : sweep_.blocks) {
      block.weighted_design = block.design / gaussian.known_scale;
    }
    return;
  }
  // An offset such as the logarithm of no exposure is infinite. Its row's stand-in does without it.
  sweep_.response = gaussian.response -
                    zero_where_zero(less(abs(offset()), literal(offset(), HUGE_VAL)), offset());
  sweep_.weights = 1 / square(gaussian.known_scale);

  GaussianLikelihood of_variables = gaussian;
  of_variables.mean = offset() + fit_of_columns();
  program_.stand_ins.push_back(stand_in_of(likelihood_at(of_variables.mean), of_variables));
}

/// Its rows may be folded and its columns packed. No other rewrite may see it.
void ColumnSweepBuilder::add_likelihood(const std::set<std::string>& disabled) {
  const std::vector<ir::Random> others =
      std::exchange(program_.likelihoods, {likelihood_at(offset() + fit_of_columns())});
  if (!disabled.contains(rewrite::fold)) {
    program_ = fold_rows(std::move(program_));
  }
  if (!disabled.contains(rewrite::pack)) {
    program_ = pack_bits(std::move(program_));
  }
  for (const ir::Random& left : std::exchange(program_.likelihoods, others)) {
    program_.terms.push_back(total(left.axes, left.log_density()));
  }
}

ir::Program ColumnSweepBuilder::finish(const std::set<std::string>& disabled) {
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    values_.merge(take_local_scales(program_, sweep_.blocks[i], group_, scales_[i]));
  }
  // In front, since the last priors may be standard coordinates.
  program_.priors.insert(program_.priors.begin(), variables_.begin(), variables_.end());
  if (sweep_.coupling) {
    program_.terms.push_back(sweep_.coupling);
  }
  add_rows(disabled);
  sweep_.first_term = program_.terms.size();
  add_priors_of_effects();
  sweep_.first_term_of_likelihood = program_.terms.size();
  add_likelihood(disabled);
  sweep_.end_of_terms = program_.terms.size();
  program_.columns = sweep_;
  return substitute(std::move(program_), values_);
}

}  // namespace cenote::passes
