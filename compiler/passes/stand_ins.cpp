#include "compiler/passes/stand_ins.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/build.h"
#include "compiler/ir/known.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/linear_predictor.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/sparse/primitives.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using math::sparse::QuadraticForm;

/// NUTS still moves in as many dimensions, so the steps that this saves are fewer than those that
/// integrating out saves.
constexpr double largest_cost_ratio_for_stand_ins = 16;
/// If every row reads every effect, the sampler's metric finds their ridges by itself.
constexpr double largest_cost_ratio_without_levels = 1;
/// What a row's density and its derivative cost, as multiplications.
constexpr double operations_a_row = 40;

/// The unit in which the noise is measured, if the predictor is a location; or nothing.
Expr scale_beside(const ir::Random& likelihood, Expr predictor) {
  return predictor == likelihood.argument(ir::Role::Location) ? likelihood.argument(ir::Role::Scale)
                                                              : Expr();
}

/// The derivative of each row's log density by its predictor, at these values of that.
Expr slope_at(const ir::Random& likelihood, Expr predictor, Expr values) {
  const Expr free = predictor->graph->argument("predictor", likelihood.axes);
  ir::Random of_free = likelihood;
  of_free.arguments = ir::substitute(likelihood.arguments, {{predictor, free}});
  const Expr slope = differentiate(sum(likelihood.axes, of_free.log_density()), {free})[0];
  return ir::substitute({slope}, {{free, broadcast(values, likelihood.axes)}})[0];
}

/// Puts the effects' coordinates after all others.
ir::Exprs add_coordinates(ir::Program& program, const LatentGaussian& latent) {
  ir::Exprs coordinates;
  for (const ir::Random& prior : latent.effects) {
    const Expr unit = coordinates.emplace_back(program.graph->argument(prior.name, prior.axes));
    // The search for modes starts from draws of the priors, so z is given the one that it nearly
    // has, and that density is taken out again.
    const ir::Random standard{prior.name, prior.span,    prior.axes,
                              unit,       &ir::normal(), {literal(unit, 0), literal(unit, 1)}};
    program.terms.push_back(total(prior.axes, -standard.log_density()));

    program.priors.push_back(standard);
    program.standard_coordinates += size_of(prior.axes);
  }
  return coordinates;
}

ir::Program whiten(ir::Program program, const LatentGaussian& latent, const SparseModel& model,
                   const std::shared_ptr<const QuadraticForm>& form) {
  for (const SparseModel::Effect& effect : model.effects) {
    remove_prior(program, effect.prior.value, effect.mixing);
  }
  const Unwhitened unwhitened =
      sparse_unwhiten(sparse_call(form, model), add_coordinates(program, latent));
  program.terms.push_back(unwhitened.log_jacobian);
  ir::ExprMap values;
  for (std::size_t i = 0; i < model.effects.size(); ++i) {
    const SparseModel::Effect& effect = model.effects[i];
    program.terms.push_back(effect.log_prior(unwhitened.variables[i]));
    values[effect.prior.value] = effect.origin + unwhitened.variables[i];
  }
  return substitute(std::move(program), values);
}

ir::Program whiten(ir::Program program, const LatentGaussian& latent) {
  const DenseDesign design(latent, [](const ir::Random&) { return true; });
  design.remove_priors(program);
  const ir::Exprs coordinates = add_coordinates(program, latent);
  program.notes.push_back({rewrite::dense, true, "the stand-ins of a process have a dense factor"});
  return whiten_densely(std::move(program), design, coordinates);
}

/// An offset such as the logarithm of no exposure is infinite. Its row's stand-in does without it.
LatentGaussian with_finite_terms(LatentGaussian latent) {
  for (LinearLikelihood& likelihood : latent.likelihoods) {
    for (LinearTerm& term : likelihood.terms) {
      for (Expr* part : {&term.design, &term.factor}) {
        if (!may_be_infinite(*part).empty()) {
          *part = zero_where_zero(less(abs(*part), literal(*part, HUGE_VAL)), *part);
        }
      }
    }
  }
  return latent;
}

/// Returns the reason, if it does nothing.
std::optional<std::string> try_stand_ins(ir::Program& program, const LatentGaussian& valid,
                                         bool may_be_dense) {
  const LatentGaussian latent = with_finite_terms(with_effects_that_fit(program, valid));
  if (!latent.has_funnel()) {
    return "has no Gaussian effects with a sampled scale that enter a predictor linearly";
  }
  double sampled_cost = cost_of_sampling(latent);
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    sampled_cost += operations_a_row * likelihood.gaussian.row.extent;
  }
  const double most_cost = sampled_cost * (latent.has_levels() ? largest_cost_ratio_for_stand_ins
                                                               : largest_cost_ratio_without_levels);
  const double dense_cost =
      may_be_dense && latent.has_process() ? cost_of_dense_factor(latent) : HUGE_VAL;
  SparseModel model = sparse_model_of(latent);
  const std::shared_ptr<const QuadraticForm> form =
      QuadraticForm::analyse(std::move(model.structure), std::min(most_cost, dense_cost));
  if (!form && dense_cost > most_cost) {
    return "has effects whose sparse factor would cost too much";
  }
  std::vector<std::string> names(latent.effects.size());
  std::ranges::transform(latent.effects, names.begin(), &ir::Random::name);
  program.notes.push_back(
      {rewrite::stand_in, true,
       fmt::format("{} sampled in coordinates that are nearly standard normal, from one {} factor "
                   "and a Gaussian for each row that warm-up learns",
                   join(names, ", "), form ? "sparse" : "dense")});
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    program.stand_ins.push_back(
        stand_in_of(program.likelihoods[likelihood.position], likelihood.gaussian));
  }
  program =
      form ? whiten(std::move(program), latent, model, form) : whiten(std::move(program), latent);
  return std::nullopt;
}

/// Of one likelihood and those that share effects with it, which it adds to `seen`.
std::optional<std::string> try_stand_ins_from(ir::Program& program, std::size_t first,
                                              std::set<std::size_t>& seen, bool may_be_dense) {
  const std::optional<LinearLikelihood> own = with_stand_in(program, first);
  if (!own) {
    return "has no linear predictor";
  }
  std::vector<LinearLikelihood> open{*own};
  for (std::size_t other = 0; other < program.likelihoods.size(); ++other) {
    if (other == first || seen.contains(other)) {
      continue;
    }
    if (const std::optional<LinearLikelihood> linear = with_stand_in(program, other)) {
      open.push_back(*linear);
    }
  }
  const LatentGaussian latent = connected_to_first(program, std::move(open));
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    seen.insert(likelihood.position);
  }
  return try_stand_ins(program, latent, may_be_dense);
}

}  // namespace

std::optional<LinearLikelihood> with_stand_in(const ir::Program& program, std::size_t position) {
  const ir::Random& statement = program.likelihoods[position];
  const Expr predictor = linear_predictor_of(statement);
  if (!predictor) {
    return std::nullopt;
  }
  const auto learned = [&](const char* what, ir::Sign sign) {
    return program.graph->argument(statement.name + what, statement.axes, sign, ir::Stage::Sweep);
  };
  const Expr scale = scale_beside(statement, predictor);
  return LinearLikelihood{position,
                          {statement.axes[0], learned(" stand-in", ir::Sign::Any), predictor,
                           learned(" stand-in's sd", ir::Sign::Positive),
                           scale ? scale : literal(predictor, 1), literal(predictor, 0)}};
}

/// The curvature is that of a secant, which a kink or a censored row also has.
ir::StandIn stand_in_of(const ir::Random& likelihood, const GaussianLikelihood& gaussian) {
  constexpr double half_width_on_link_scale = 0.125;
  constexpr double half_width_in_scales = 0.5;
  const bool is_location = static_cast<bool>(scale_beside(likelihood, gaussian.mean));
  const Expr half_width =
      (is_location ? half_width_in_scales : half_width_on_link_scale) * gaussian.scale;
  const Expr below = slope_at(likelihood, gaussian.mean, gaussian.mean - half_width);
  const Expr above = slope_at(likelihood, gaussian.mean, gaussian.mean + half_width);
  const Expr variance = square(gaussian.scale);
  const Expr y = likelihood.value;
  return {gaussian.response,
          gaussian.known_scale,
          gaussian.mean,
          variance * slope_at(likelihood, gaussian.mean, gaussian.mean),
          variance * (below - above) / (2 * half_width),
          !is_location ? Expr() : (likelihood.distribution->link == ir::Link::Log ? log(y) : y)};
}

ir::Program add_stand_ins(ir::Program program, bool may_be_dense) {
  const auto is_gaussian = [](const ir::Random& likelihood) {
    return likelihood.distribution->gaussian != ir::GaussianForm::None;
  };
  for (ir::Random& likelihood : program.likelihoods) {
    if (!is_gaussian(likelihood)) {
      std::ranges::transform(likelihood.arguments, likelihood.arguments.begin(),
                             under_one_exponential);
    }
  }
  const std::vector<ir::Random> statements = program.likelihoods;
  std::set<std::size_t> seen;
  for (std::size_t first = 0; first < statements.size(); ++first) {
    if (is_gaussian(statements[first]) || seen.contains(first)) {
      continue;
    }
    const std::optional<std::string> reason =
        try_stand_ins_from(program, first, seen, may_be_dense);
    if (reason) {
      program.notes.push_back({rewrite::stand_in, false, statements[first].name + " " + *reason});
    }
  }
  return program;
}

}  // namespace cenote::passes
