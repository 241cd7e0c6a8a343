// The collapsed Gibbs sampler of Papaspiliopoulos, Roberts and Zanella (2020). The effects stay in
// the position, and the program keeps its whole density. Each block gets a second form of it, in
// which that block is integrated out and all other effects are held.

#include <algorithm>

#include <fmt/format.h>

#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/sparse/blocks.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "compiler/passes/sparse/sweep_builder.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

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
  if (const std::optional<Refusal> refusal = refuse_many_multipliers(latent)) {
    return *refusal;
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
