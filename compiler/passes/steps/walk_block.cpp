#include "compiler/passes/steps/walk_block.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/build.h"

namespace cenote::passes {
namespace {

using ir::Expr;

std::optional<math::SparseSteps> walks_of(const LinearLikelihood& steps, Expr walk) {
  const std::vector<const LinearTerm*> terms = terms_that_read(steps, walk);
  const auto with_sign = [&](double sign) {
    return std::ranges::find_if(terms, [&](const LinearTerm* term) {
      return term->inner.empty() && (term->design * term->factor)->is_literal(sign);
    });
  };
  if (terms.size() != 2 || with_sign(1) == terms.end() || with_sign(-1) == terms.end()) {
    return std::nullopt;
  }
  const ir::Axis row = steps.gaussian.row;
  math::SparseSteps walks(size_of(walk->axes), elements_of(**with_sign(1), row),
                          elements_of(**with_sign(-1), row));
  return walks.are_walks() ? std::optional(std::move(walks)) : std::nullopt;
}

Evidence operator+(const Evidence& a, const Evidence& b) {
  return {a.precision + b.precision, a.pull + b.pull, a.constant + b.constant};
}

}  // namespace

std::optional<ir::SweptBlock> block_of_walk(const SweptEffects& effects, Expr walk,
                                            const LinearLikelihood& steps,
                                            const Variates& variates) {
  std::optional<math::SparseSteps> walks = walks_of(steps, walk);
  if (!walks) {
    return std::nullopt;
  }
  const Evidence none{literal(walk, 0), literal(walk, 0), literal(walk, 0)};
  StepInputs inputs{.levels = walk->axes,
                    .steps = {steps.gaussian.row},
                    .evidence = {none, none},
                    .present = -steps.gaussian.mean,
                    .labels = variates.label()};
  std::vector<LevelEvidence> evidence;
  for (std::size_t i = 0; i < effects.rows.size(); ++i) {
    const LinearLikelihood& rows = effects.latent.likelihoods[i];
    const std::vector<const LinearTerm*> terms = terms_that_read(rows, walk);
    if (&rows == &steps || terms.empty()) {
      continue;
    }
    if (terms.size() > 1 || !terms[0]->inner.empty()) {
      return std::nullopt;
    }
    const std::array<Evidence, 2>& own = evidence.emplace_back(effects, i, walk).of_levels();
    inputs.evidence = {inputs.evidence[0] + own[0], inputs.evidence[1] + own[1]};
  }
  ir::SweptBlock block{.kind = ir::SweptBlock::Kind::Steps};
  const Variates::Choice choice = variates.add_draws_for_choice(block);
  inputs.variance = choice.variances;
  inputs.log_odds = choice.log_odds;
  const SweptSteps swept = draw_steps(std::move(*walks), inputs);
  block.add(variates.label(), swept.labels - variates.label());
  block.add(effects.variables.at(walk), swept.changes);
  for (const LevelEvidence& own : evidence) {
    own.add_draws(block, swept);
  }
  return block;
}

}  // namespace cenote::passes
