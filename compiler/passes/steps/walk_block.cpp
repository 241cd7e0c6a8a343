#include "compiler/passes/steps/walk_block.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "compiler/passes/steps/primitives.h"

namespace cenote::passes {
namespace {

using ir::Expr;

std::vector<const LinearTerm*> terms_that_read(const LinearLikelihood& likelihood, Expr effect) {
  std::vector<const LinearTerm*> terms;
  for (const LinearTerm& term : likelihood.terms) {
    if (term.effect() == effect) {
      terms.push_back(&term);
    }
  }
  return terms;
}

Indices elements_of(const LinearTerm& term, ir::Axis row) {
  return elements_read(term.effect()->axes, term.deviation->maps, {row});
}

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

/// The log likelihood of a change x is `pull` x - `precision` x^2 / 2.
struct Evidence {
  Expr precision;
  Expr pull;

  Evidence summed_onto(const ir::Axes& array, ir::Axis from, const Indices& elements) const {
    const ir::IndexMaps maps = ir::positions_of(*pull->graph, array, from, elements);
    return {scatter_onto(array, precision, {from}, maps), scatter_onto(array, pull, {from}, maps)};
  }
};

Evidence evidence_of_rows(const GaussianLikelihood& rows, const LinearTerm& term) {
  const Expr coefficient = term.design * term.factor;
  const Expr weighted = coefficient / square(rows.known_scale * rows.scale);
  return {weighted * coefficient, weighted * (rows.response - rows.mean)};
}

/// An effect that enters the rows as the walk does, each of its elements beside one level alone.
/// If it were held, it would pin the levels wherever it outweighs the rows' noise.
struct Nesting {
  Expr effect;
  Indices element_of_row;
  Indices level_of_element;
};

std::optional<Nesting> nesting_of(const LinearTerm& term, ir::Axis row,
                                  const Indices& level_of_row) {
  constexpr std::int32_t unread = -1;
  Nesting nesting{term.effect(), elements_of(term, row),
                  Indices(size_of(term.effect()->axes), unread)};
  for (std::size_t i = 0; i < row.extent; ++i) {
    const std::int32_t before =
        std::exchange(nesting.level_of_element[nesting.element_of_row[i]], level_of_row[i]);
    if (before != unread && before != level_of_row[i]) {
      return std::nullopt;
    }
  }
  std::ranges::replace(nesting.level_of_element, unread, 0);  // it has no evidence to add there
  return nesting;
}

/// The one with the most elements.
std::optional<Nesting> finest_nesting(const LatentGaussian& latent, const LinearLikelihood& rows,
                                      const LinearTerm& of_walk) {
  const ir::Axis row = rows.gaussian.row;
  const Indices level_of_row = elements_of(of_walk, row);
  std::optional<Nesting> finest;
  for (const LinearTerm& term : rows.terms) {
    const bool is_candidate = term.deviation && term.inner.empty() &&
                              term.design == of_walk.design && term.factor == of_walk.factor &&
                              latent.terms_with(term.effect()).size() == 1 &&
                              latent.prior_of(term.effect()).distribution == &ir::normal();
    if (is_candidate && (!finest || size_of(term.effect()->axes) > size_of(finest->effect->axes))) {
      if (std::optional<Nesting> nesting = nesting_of(term, row, level_of_row)) {
        finest = std::move(nesting);
      }
    }
  }
  return finest;
}

/// A nested effect with what the rows say of it, along one axis for all its elements.
class NestedEffect {
 public:
  NestedEffect(const Nesting& nesting, const ir::Random& prior, Expr variables,
               const Evidence& of_rows, ir::Axis row)
      : variables_(variables),
        element_(variables->graph->add_axis("element", size_of(prior.axes), ir::Axis::Rank::Row)),
        level_of_element_(nesting.level_of_element),
        evidence_(of_rows.summed_onto({element_}, row, nesting.element_of_row)) {
    Indices all(element_.extent);
    std::iota(all.begin(), all.end(), 0);
    places_ = ir::positions_of(*variables->graph, prior.axes, element_, all);
    const SparseModel::Effect effect(prior, literal(variables, 0));
    to_mean_ = gather(broadcast(effect.mean - variables, prior.axes), places_);
    variance_ = gather(broadcast(square(effect.scale), prior.axes), places_);
    evidence_.pull = evidence_.pull - evidence_.precision * to_mean_;
    kept_ = 1 / (1 + evidence_.precision * variance_);
  }

  /// What is left for the levels when it is integrated out.
  Evidence evidence_of(const ir::Axes& levels) const {
    return Evidence{kept_ * evidence_.precision, kept_ * evidence_.pull}.summed_onto(
        levels, element_, level_of_element_);
  }

  void add_draw(ir::SweptBlock& block, Expr changes_of_levels) const {
    const Expr beside = gather(
        changes_of_levels,
        ir::positions_of(*variables_->graph, changes_of_levels->axes, element_, level_of_element_));
    const Expr variance = kept_ * variance_;
    const Expr mean = to_mean_ + variance * (evidence_.pull - evidence_.precision * beside);
    const Expr changes = draw_normal({element_}, mean, sqrt(variance));
    block.add(variables_, scatter_onto(variables_->axes, changes, {element_}, places_));
  }

 private:
  Expr variables_;
  ir::Axis element_;
  Indices level_of_element_;
  ir::IndexMaps places_;
  Evidence evidence_;  // of a change from the prior's mean
  Expr to_mean_;
  Expr variance_;
  Expr kept_;
};

/// What all likelihoods but that of the steps say of a walk's levels.
class LevelEvidence {
 public:
  LevelEvidence(const LatentGaussian& latent, Expr walk, const ir::ExprMap& variables)
      : sum{literal(walk, 0), literal(walk, 0)}, latent_(latent), variables_(variables) {}

  void add(const LinearLikelihood& rows, const LinearTerm& term) {
    const ir::Axes& levels = term.effect()->axes;
    const ir::Axis row = rows.gaussian.row;
    Evidence own = evidence_of_rows(rows.gaussian, term);
    if (const std::optional<Nesting> nesting = finest_nesting(latent_, rows, term)) {
      nested.emplace_back(*nesting, latent_.prior_of(nesting->effect),
                          variables_.at(nesting->effect), own, row);
      own = nested.back().evidence_of(levels);
    } else {
      own = own.summed_onto(levels, row, elements_of(term, row));
    }
    sum = {sum.precision + own.precision, sum.pull + own.pull};
  }

  Evidence sum;
  std::vector<NestedEffect> nested;

 private:
  const LatentGaussian& latent_;
  const ir::ExprMap& variables_;
};

}  // namespace

std::optional<ir::SweptBlock> block_of_walk(const LatentGaussian& latent, Expr walk,
                                            const LinearLikelihood& steps, const Variates& variates,
                                            const ir::ExprMap& variables) {
  std::optional<math::SparseSteps> walks = walks_of(steps, walk);
  if (!walks) {
    return std::nullopt;
  }
  LevelEvidence evidence(latent, walk, variables);
  for (const LinearLikelihood& rows : latent.likelihoods) {
    const std::vector<const LinearTerm*> terms = terms_that_read(rows, walk);
    if (&rows == &steps || terms.empty()) {
      continue;
    }
    if (terms.size() > 1 || !terms[0]->inner.empty()) {
      return std::nullopt;
    }
    evidence.add(rows, *terms[0]);
  }
  ir::SweptBlock block{.kind = ir::SweptBlock::Kind::Steps};
  const ir::Exprs sds = variates.add_mixing_draws(block, variates.label());
  const SweptSteps swept =
      draw_steps(std::move(*walks), {.levels = walk->axes,
                                     .steps = {steps.gaussian.row},
                                     .precision = evidence.sum.precision,
                                     .pull = evidence.sum.pull,
                                     .present = -steps.gaussian.mean,
                                     .variance = {square(sds[1]), square(sds[0])},
                                     .log_odds = variates.log_odds(),
                                     .labels = variates.label()});
  block.add(variates.label(), swept.labels - variates.label());
  block.add(variables.at(walk), swept.changes);
  for (const NestedEffect& nested : evidence.nested) {
    nested.add_draw(block, swept.changes);
  }
  return block;
}

}  // namespace cenote::passes
