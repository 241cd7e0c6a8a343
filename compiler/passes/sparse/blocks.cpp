#include "compiler/passes/sparse/blocks.h"

#include <algorithm>
#include <optional>

#include "compiler/passes/sparse/sparse_model.h"

namespace cenote::passes {
namespace {

/// The effects that the rows read through the same levels, such as a factor's intercepts and
/// slopes.
struct Grouping {
  ir::IndexMaps levels;  // none for the shared effects
  ir::ExprSet effects;
  std::size_t size = 0;
};

ir::IndexMaps levels_of(const LatentGaussian& latent, ir::Expr effect) {
  ir::IndexMaps levels;
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    const ir::Axis row = likelihood.gaussian.row;
    for (const LinearTerm& term : likelihood.terms) {
      for (const ir::Axis axis : term.effect() == effect ? effect->axes : ir::Axes()) {
        const ir::IndexMap map = map_onto(term.deviation->maps, axis);
        if (map.source == row && std::ranges::count(levels, map) == 0) {
          levels.push_back(map);
        }
      }
    }
  }
  return levels;
}

/// The shared effects first, and then the others from the largest down.
std::vector<Grouping> groupings_of(const LatentGaussian& latent) {
  std::vector<Grouping> groupings(1);
  for (const ir::Expr effect : latent.values()) {
    const ir::IndexMaps levels = levels_of(latent, effect);
    const auto same = std::ranges::find(groupings, levels, &Grouping::levels);
    Grouping& own = same != groupings.end() ? *same : groupings.emplace_back(Grouping{levels});
    own.effects.insert(effect);
    own.size += size_of(effect->axes);
  }
  std::ranges::stable_sort(groupings.begin() + 1, groupings.end(), std::greater<>(),
                           &Grouping::size);
  return groupings;
}

struct Block {
  ir::ExprSet effects;
  double operations;  // of a gradient
};

std::optional<Block> joined(const LatentGaussian& latent, ir::ExprSet effects,
                            const ir::ExprSet& more, double most_operations) {
  effects.insert(more.begin(), more.end());
  const auto form = math::sparse::QuadraticForm::analyse(
      sparse_model_of(restricted_to(latent, effects)).structure, most_operations);
  return form ? std::optional(Block{effects, form->operations_a_gradient()}) : std::nullopt;
}

}  // namespace

LatentGaussian restricted_to(const LatentGaussian& latent, const ir::ExprSet& effects) {
  LatentGaussian part = latent;
  std::erase_if(part.effects,
                [&](const ir::Random& prior) { return !effects.contains(prior.value); });
  for (LinearLikelihood& likelihood : part.likelihoods) {
    std::erase_if(likelihood.terms, [&](const LinearTerm& term) {
      return !term.deviation || !effects.contains(term.effect());
    });
  }
  return part;
}

std::vector<ir::ExprSet> split_into_blocks(const LatentGaussian& latent, double most_operations) {
  const std::vector<Grouping> groupings = groupings_of(latent);
  const auto rows = static_cast<double>(latent.likelihoods[0].gaussian.row.extent);
  std::vector<Block> blocks;
  for (const Grouping& grouping : std::span(groupings).subspan(1)) {
    const std::optional<Block> alone =
        joined(latent, groupings[0].effects, grouping.effects, most_operations);
    if (!alone) {
      return {};
    }
    bool has_joined = false;
    for (Block& block : blocks) {
      // Apart they would mix more slowly, and need another pass over the rows.
      const double worth = 2 * (block.operations + alone->operations) + rows;
      if (const auto both =
              joined(latent, block.effects, grouping.effects, std::min(worth, most_operations))) {
        block = *both;
        has_joined = true;
      }
    }
    if (!has_joined) {
      blocks.push_back(*alone);
    }
  }
  std::vector<ir::ExprSet> sets(blocks.size());
  std::ranges::transform(blocks, sets.begin(), &Block::effects);
  return sets;
}

}  // namespace cenote::passes
