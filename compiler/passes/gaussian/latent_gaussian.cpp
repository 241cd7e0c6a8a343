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
  ir::Exprs uses = program.terms;
  for (const ir::Requirement& requirement : program.requirements) {
    uses.push_back(requirement.holds);
  }
  ir::Exprs means(program.likelihoods.size());
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    means[likelihood.position] = likelihood.gaussian.mean;
    for (const LinearTerm& term : likelihood.terms) {
      uses.push_back(term.factor);
    }
  }
  for (std::size_t i = 0; i < means.size(); ++i) {
    add_arguments(uses, program.likelihoods[i], means[i]);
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

}  // namespace

const ir::Random& LatentGaussian::prior_of(Expr effect) const {
  const auto prior = std::ranges::find(effects, effect, &ir::Random::value);
  ensure(prior != effects.end(), "a term's deviation is that of an effect");
  return *prior;
}

LatentGaussian find_latent_gaussian(const ir::Program& program,
                                    std::vector<LinearLikelihood> likelihoods) {
  LatentGaussian latent{{}, std::move(likelihoods)};
  std::ranges::copy_if(program.priors, std::back_inserter(latent.effects), is_scale_mixture);
  return with_valid_effects(program, std::move(latent));
}

LatentGaussian without(const ir::Program& program, LatentGaussian latent,
                       const std::function<bool(Expr effect)>& is_sampled) {
  const auto is_picked = [&](const ir::Random& prior) { return is_sampled(prior.value); };
  const bool has_changed = std::erase_if(latent.effects, is_picked) > 0;
  return has_changed ? with_valid_effects(program, std::move(latent)) : latent;
}

}  // namespace cenote::passes
