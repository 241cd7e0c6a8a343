#include <array>
#include <utility>

#include <fmt/format.h>

#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

constexpr std::array solvers{solve_by_groups};

std::size_t elements_in(const Offer& offer) {
  std::size_t elements = 0;
  for (const ir::Expr effect : offer.effects) {
    elements += size_of(effect->axes);
  }
  return elements;
}

/// A solver offers only what it finds affordable, so the offer that leaves NUTS the least wins, and
/// of equal ones the cheapest.
bool is_better(const Offer& offer, const Answer& rival) {
  const Offer* other = std::get_if<Offer>(&rival);
  return other == nullptr ||
         std::pair(elements_in(offer), -offer.cost) > std::pair(elements_in(*other), -other->cost);
}

/// The best offer for the effects of one likelihood, or else the first solver's refusal.
Answer best_answer(const ir::Program& program, std::size_t position,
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
  std::optional<Answer> best;
  for (Solver* solve : solvers) {
    Answer answer = solve(program, latent, disabled);
    const Offer* offer = std::get_if<Offer>(&answer);
    if (!best || (offer != nullptr && is_better(*offer, *best))) {
      best = std::move(answer);
    }
  }
  return *best;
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

ir::Program marginalise(ir::Program program, const std::set<std::string>& disabled) {
  for (std::size_t i = program.likelihoods.size(); i-- > 0;) {
    const Answer answer = best_answer(program, i, disabled);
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
