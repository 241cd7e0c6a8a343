#include "compiler/passes/gaussian/latent_gaussian.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// Of each effect, the part of its location that goes into the terms. A known location does not:
/// subtracting a large one from the response would round away the response's digits.
ir::ExprMap expanded_locations(const std::vector<ir::Random>& effects) {
  ir::ExprMap locations;
  for (const ir::Random& prior : effects) {
    const Expr location = location_of(prior);
    locations[prior.value] = location->varies() ? location : literal(location, 0);
  }
  return locations;
}

/// Appends a statement's arguments, less one occurrence of `linear` if that is given.
void add_arguments(ir::Exprs& uses, const ir::Random& statement, Expr linear) {
  const auto skipped = std::ranges::find(statement.arguments, linear);
  for (auto argument = statement.arguments.begin(); argument != statement.arguments.end();
       ++argument) {
    if (argument != skipped) {
      uses.push_back(*argument);
    }
  }
}

/// Everything that the density reads other than linearly.
ir::Exprs nonlinear_uses(const ir::Program& program, const LatentGaussian& latent,
                         const ir::ExprMap& locations) {
  ir::Exprs uses;
  for (const ir::Requirement& requirement : program.requirements) {
    uses.push_back(requirement.holds);
  }
  ir::Exprs means(program.likelihoods.size());
  // A stand-in's mean need not be an argument itself, as in poisson(exp(mean)).
  ir::ExprMap under_links;
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    const Expr mean = means[likelihood.position] = likelihood.gaussian.mean;
    if (std::ranges::count(program.likelihoods[likelihood.position].arguments, mean) == 0) {
      under_links[mean] = program.graph->argument("predictor", mean->axes);
    }
  }
  for (std::size_t i = 0; i < means.size(); ++i) {
    add_arguments(uses, program.likelihoods[i], means[i]);
  }
  uses = under_links.empty() ? uses : substitute(uses, under_links);

  uses.insert(uses.end(), program.terms.begin(), program.terms.end());
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    uses.push_back(likelihood.gaussian.scale);
    for (const LinearTerm& term : likelihood.terms) {
      uses.push_back(term.factor);
    }
  }
  for (const ir::Random& prior : program.priors) {
    add_arguments(uses, prior, locations.contains(prior.value) ? location_of(prior) : Expr());
  }
  return uses;
}

/// Removes the effects that `uses` read. A sampled effect's prior reads its location, so the
/// effects in there are removed too.
void remove_effects_in(ir::Exprs uses, ir::ExprMap& locations) {
  while (!uses.empty()) {
    for (const Expr node : ir::reachable(std::exchange(uses, {}))) {
      if (const auto effect = locations.find(node); effect != locations.end()) {
        uses.push_back(effect->second);
        locations.erase(effect);
      }
    }
  }
}

/// Drops effects until the rest are valid. Each drop can turn terms into factors of other terms,
/// so the means are expanded again.
LatentGaussian with_valid_effects(const ir::Program& program, LatentGaussian latent) {
  while (!latent.effects.empty()) {
    ir::ExprMap locations = expanded_locations(latent.effects);
    for (LinearLikelihood& likelihood : latent.likelihoods) {
      const GaussianLikelihood& gaussian = likelihood.gaussian;
      likelihood.terms = expand_linear(gaussian.mean, gaussian.row, locations);
    }
    remove_effects_in(nonlinear_uses(program, latent, locations), locations);
    const auto is_removed = [&](const ir::Random& prior) {
      return !locations.contains(prior.value);
    };
    if (std::erase_if(latent.effects, is_removed) == 0) {
      break;
    }
  }
  return latent;
}

bool is_conditionally_gaussian(const ir::Random& prior) {
  return is_scale_mixture(prior) || prior.distribution->gaussian == ir::GaussianForm::OfValue;
}

LatentGaussian among(const ir::Program& program, std::vector<LinearLikelihood> likelihoods,
                     const std::function<bool(const ir::Random&)>& is_candidate) {
  LatentGaussian latent{{}, std::move(likelihoods)};
  std::ranges::copy_if(program.priors, std::back_inserter(latent.effects), is_candidate);
  return with_valid_effects(program, std::move(latent));
}

}  // namespace

ir::Exprs LatentGaussian::values() const {
  ir::Exprs all(effects.size());
  std::ranges::transform(effects, all.begin(), &ir::Random::value);
  return all;
}

const ir::Random& LatentGaussian::prior_of(Expr effect) const {
  const auto prior = std::ranges::find(effects, effect, &ir::Random::value);
  ensure(prior != effects.end(), "a term's deviation is that of an effect");
  return *prior;
}

std::vector<const LinearTerm*> LatentGaussian::terms_with(Expr effect) const {
  std::vector<const LinearTerm*> found;
  for (const LinearLikelihood& likelihood : likelihoods) {
    for (const LinearTerm& term : likelihood.terms) {
      if (term.effect() == effect) {
        found.push_back(&term);
      }
    }
  }
  return found;
}

bool LatentGaussian::has_process() const {
  return std::ranges::any_of(effects,
                             [](const ir::Random& prior) { return prior.process.has_value(); });
}

bool LatentGaussian::has_levels() const {
  return std::ranges::any_of(
             likelihoods,
             [](const LinearLikelihood& likelihood) {
               return std::ranges::any_of(likelihood.terms, [&](const LinearTerm& term) {
                 return term.deviation && has(term.deviation->axes, likelihood.gaussian.row);
               });
             }) ||
         has_process();
}

bool LatentGaussian::has_funnel() const {
  return std::ranges::any_of(effects, [&](const ir::Random& prior) {
    const Expr scale = prior.argument(ir::Role::Scale);
    const auto is_scaled_by_hand = [](const LinearTerm* term) { return term->factor->varies(); };
    return (scale && scale->varies()) || prior.distribution == &ir::walk() ||
           std::ranges::any_of(terms_with(prior.value), is_scaled_by_hand);
  });
}

LatentGaussian find_latent_gaussian(const ir::Program& program,
                                    std::vector<LinearLikelihood> likelihoods) {
  return among(program, std::move(likelihoods), is_conditionally_gaussian);
}

LatentGaussian find_latent_processes(const ir::Program& program,
                                     std::vector<LinearLikelihood> likelihoods) {
  const LatentGaussian alone = among(program, likelihoods, [](const ir::Random& prior) {
    return prior.process && is_conditionally_gaussian(prior);
  });
  ir::Exprs multipliers;
  for (const Expr process : alone.values()) {
    std::ranges::transform(alone.terms_with(process), std::back_inserter(multipliers),
                           &LinearTerm::factor);
  }
  const ir::Exprs read = ir::reachable(multipliers);
  return among(program, std::move(likelihoods), [&](const ir::Random& prior) {
    return is_conditionally_gaussian(prior) && std::ranges::count(read, prior.value) == 0;
  });
}

LatentGaussian connected_to_first(const ir::Program& program,
                                  std::vector<LinearLikelihood> likelihoods) {
  LatentGaussian all = find_latent_gaussian(program, std::move(likelihoods));
  std::vector<LinearLikelihood>& others = all.likelihoods;
  std::vector<LinearLikelihood> connected;
  ir::ExprSet effects;
  const auto shares_effect = [&](const LinearLikelihood& likelihood) {
    return std::ranges::any_of(likelihood.terms, [&](const LinearTerm& term) {
      return term.deviation && effects.contains(term.effect());
    });
  };
  for (auto next = others.begin(); next != others.end();
       next = std::ranges::find_if(others, shares_effect)) {
    for (const LinearTerm& term : next->terms) {
      if (term.deviation) {
        effects.insert(term.effect());
      }
    }
    connected.push_back(std::move(*next));
    others.erase(next);
  }
  std::ranges::sort(connected, {}, &LinearLikelihood::position);
  return others.empty() ? LatentGaussian{all.effects, connected}
                        : find_latent_gaussian(program, std::move(connected));
}

void remove_likelihoods(ir::Program& program, const LatentGaussian& latent) {
  for (std::size_t i = latent.likelihoods.size(); i-- > 0;) {
    program.likelihoods.erase(program.likelihoods.begin() +
                              static_cast<std::ptrdiff_t>(latent.likelihoods[i].position));
  }
}

LatentGaussian without(const ir::Program& program, LatentGaussian latent,
                       const std::function<bool(Expr effect)>& is_sampled) {
  const auto is_picked = [&](const ir::Random& prior) { return is_sampled(prior.value); };
  const bool has_changed = std::erase_if(latent.effects, is_picked) > 0;
  return has_changed ? with_valid_effects(program, std::move(latent)) : latent;
}

}  // namespace cenote::passes
