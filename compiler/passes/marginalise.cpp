#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/sparse/sparse_model.h"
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

/// Sweeps may mix slowly, so one factor is preferred unless it costs many passes over the rows, and
/// a noticeable time.
bool is_cheap(const Offer& offer, const LatentGaussian& latent) {
  constexpr double largest_cost_ratio_beside_sweeps = 12;
  constexpr double few_operations = 3e5;
  return offer.cost <
         std::max(few_operations, largest_cost_ratio_beside_sweeps * cost_of_sampling(latent));
}

/// The better offer of the solvers that take all effects. It notes why each other one is not used.
std::optional<Offer> best_joint_offer(ir::Program& program, const LatentGaussian& latent,
                                      const std::set<std::string>& disabled) {
  const std::string response = program.likelihoods[latent.likelihoods[0].position].name;
  const auto note = [&](const char* name, const std::string& reason) {
    if (!disabled.contains(name)) {
      program.notes.push_back({name, false, response + " " + reason});
    }
  };
  const auto ask = [&](const char* name, Solver* solver) -> std::optional<Offer> {
    Answer answer = disabled.contains(name) ? Refusal() : solver(program, latent, disabled);
    if (const Refusal* refusal = std::get_if<Refusal>(&answer)) {
      note(name, refusal->reason);
      return std::nullopt;
    }
    return std::get<Offer>(std::move(answer));
  };
  std::optional<Offer> whole = ask(rewrite::sparse, solve_sparsely);
  if (whole && is_cheap(*whole, latent)) {
    note(rewrite::sweep, "has effects that one sparse factor takes cheaply");
    return whole;
  }
  if (std::optional<Offer> dense = whole ? std::nullopt : ask(rewrite::dense, solve_densely)) {
    note(rewrite::sweep, "has effects that one dense factor takes");
    return dense;
  }
  std::optional<Offer> swept = ask(rewrite::sweep, solve_by_sweeps);
  if (whole && swept) {
    note(rewrite::sparse, "has crossed effects, which sweeps take more cheaply");
  }
  return swept ? swept : whole;
}

}  // namespace

ir::Program accept(ir::Program program, const Offer& offer) {
  std::vector<std::string> names;
  for (const ir::Expr effect : offer.effects) {
    names.push_back(effect->name);
  }
  if (!names.empty()) {
    program.notes.push_back(
        {rewrite::marginalise, true,
         fmt::format("{} integrated out, and drawn back exactly", join(names, ", "))});
  }
  program.notes.insert(program.notes.end(), offer.notes.begin(), offer.notes.end());
  return offer.apply(std::move(program));
}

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
    if (const std::optional<Offer> offer = best_joint_offer(program, latent, disabled)) {
      program = accept(std::move(program), *offer);
      continue;
    }
    for (const LinearLikelihood& likelihood : latent.likelihoods) {
      refused.insert(program.likelihoods[likelihood.position].name);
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
