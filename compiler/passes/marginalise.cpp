#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

Answer answer_for_groups(const ir::Program& program, std::size_t position,
                         const std::set<std::string>& disabled) {
  const ir::Random& statement = program.likelihoods[position];
  const std::optional<GaussianLikelihood> gaussian = as_gaussian(statement);
  if (!gaussian) {
    return Refusal{"is " + statement.distribution->name + ", and not a plain normal or lognormal"};
  }
  const LatentGaussian latent = find_latent_gaussian(program, {{position, *gaussian}});
  if (latent.effects.empty()) {
    return Refusal{"has no Gaussian effect that enters its mean linearly and nothing else"};
  }
  return solve_by_groups(program, latent, disabled);
}

std::vector<LinearLikelihood> gaussian_likelihoods(const ir::Program& program) {
  std::vector<LinearLikelihood> likelihoods;
  for (std::size_t i = 0; i < program.likelihoods.size(); ++i) {
    if (const std::optional<GaussianLikelihood> gaussian = as_gaussian(program.likelihoods[i])) {
      likelihoods.push_back({i, *gaussian});
    }
  }
  return likelihoods;
}

ir::Program accept(ir::Program program, const Offer& offer) {
  std::vector<std::string> names;
  for (const ir::Expr effect : offer.effects) {
    names.push_back(effect->name);
  }
  program.notes.push_back(
      {rewrite::marginalise, true,
       fmt::format("{} integrated out, and drawn back exactly", join(names, ", "))});
  program.notes.insert(program.notes.end(), offer.notes.begin(), offer.notes.end());
  return offer.apply(std::move(program));
}

}  // namespace

ir::Program marginalise_jointly(ir::Program program, const std::set<std::string>& disabled) {
  std::set<std::string> refused;  // responses
  while (true) {
    std::vector<LinearLikelihood> open = gaussian_likelihoods(program);
    std::erase_if(open, [&](const LinearLikelihood& likelihood) {
      return refused.contains(program.likelihoods[likelihood.position].name);
    });
    if (open.empty()) {
      return program;
    }
    const LatentGaussian latent = connected_to_first(program, std::move(open));
    const Answer answer = solve_sparsely(program, latent, disabled);
    if (const Offer* offer = std::get_if<Offer>(&answer)) {
      program = accept(std::move(program), *offer);
      continue;
    }
    for (const LinearLikelihood& likelihood : latent.likelihoods) {
      const std::string& name = program.likelihoods[likelihood.position].name;
      refused.insert(name);
      program.notes.push_back(
          {rewrite::sparse, false, name + " " + std::get<Refusal>(answer).reason});
    }
  }
}

ir::Program marginalise(ir::Program program, const std::set<std::string>& disabled) {
  for (std::size_t i = program.likelihoods.size(); i-- > 0;) {
    const Answer answer = answer_for_groups(program, i, disabled);
    if (const Offer* offer = std::get_if<Offer>(&answer)) {
      program = accept(std::move(program), *offer);
    } else {
      program.notes.push_back(
          {rewrite::marginalise, false,
           program.likelihoods[i].name + " " + std::get<Refusal>(answer).reason});
    }
  }
  return program;
}

}  // namespace cenote::passes
