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

Evidence operator+(const Evidence& a, const Evidence& b) {
  return {a.precision + b.precision, a.pull + b.pull, a.constant + b.constant};
}

Evidence summed_onto(const ir::Axes& array, const Evidence& each, ir::Axis from,
                     const Indices& elements) {
  const ir::IndexMaps maps = ir::positions_of(*each.pull->graph, array, from, elements);
  const auto summed = [&](Expr values) {
    return values->is_literal(0) ? values : scatter_onto(array, values, {from}, maps);
  };
  return {summed(each.precision), summed(each.pull), summed(each.constant)};
}

Evidence evidence_of_rows(const GaussianLikelihood& rows, const LinearTerm& term) {
  const Expr coefficient = term.design * term.factor;
  const Expr weighted = coefficient / square(rows.known_scale * rows.scale);
  return {weighted * coefficient, weighted * (rows.response - rows.mean), literal(weighted, 0)};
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

/// The first of those with the fewest elements, since many average out.
std::optional<Nesting> coarsest_nesting(const LatentGaussian& latent, const LinearLikelihood& rows,
                                        const LinearTerm& of_walk) {
  const ir::Axis row = rows.gaussian.row;
  const Indices level_of_row = elements_of(of_walk, row);
  std::optional<Nesting> coarsest;
  for (const LinearTerm& term : rows.terms) {
    const bool is_candidate = term.deviation && term.inner.empty() &&
                              term.design == of_walk.design && term.factor == of_walk.factor &&
                              latent.terms_with(term.effect()).size() == 1 &&
                              latent.prior_of(term.effect()).distribution == &ir::normal();
    if (is_candidate &&
        (!coarsest || size_of(term.effect()->axes) < size_of(coarsest->effect->axes))) {
      if (std::optional<Nesting> nesting = nesting_of(term, row, level_of_row)) {
        coarsest = std::move(nesting);
      }
    }
  }
  return coarsest;
}

/// A nested effect with what the rows say of it, along one axis for all its elements. If it has
/// heavy tails, its elements have other variances too, which their level may switch to.
class NestedEffect {
 public:
  NestedEffect(const SweptEffects& effects, const Nesting& nesting, const Evidence& of_rows,
               ir::Axis row)
      : variables_(effects.variables.at(nesting.effect)),
        element_(
            variables_->graph->add_axis("element", size_of(variables_->axes), ir::Axis::Rank::Row)),
        level_of_element_(nesting.level_of_element),
        of_rows_(summed_onto({element_}, of_rows, row, nesting.element_of_row)) {
    Indices all(element_.extent);
    std::iota(all.begin(), all.end(), 0);
    places_ = ir::positions_of(*variables_->graph, variables_->axes, element_, all);
    const SparseModel::Effect effect(effects.latent.prior_of(nesting.effect),
                                     literal(variables_, 0));
    to_mean_ = flattened(effect.mean - variables_);
    of_rows_.pull = of_rows_.pull - of_rows_.precision * to_mean_;
    variances_.fill(flattened(square(effect.scale)));
    const auto variates = std::ranges::find(effects.variates, nesting.effect,
                                            [](const Variates& it) { return it.written().value; });
    if (variates != effects.variates.end()) {
      alternative_ = variates->draw_alternative();
      variances_[1] = select(is_read(), flattened(square(alternative_->sd)), variances_[0]);
    }
  }

  /// What is left for the levels when it is integrated out, under the present or the other
  /// variances.
  Evidence evidence_of(const ir::Axes& levels, std::size_t which) const {
    const Expr kept = 1 / (1 + of_rows_.precision * variances_.at(which));
    Expr constant = 0.5 * (log(kept) + kept * variances_.at(which) * square(of_rows_.pull));
    if (alternative_ && which == 1) {
      constant = constant + zero_where_zero(is_read(), flattened(alternative_->log_odds));
    }
    return summed_onto(levels, {kept * of_rows_.precision, kept * of_rows_.pull, constant},
                       element_, level_of_element_);
  }

  void add_draw(ir::SweptBlock& block, const SweptSteps& swept) const {
    const ir::IndexMaps levels =
        ir::positions_of(*variables_->graph, swept.changes->axes, element_, level_of_element_);
    const Expr has_switched = is_read() * gather(swept.has_switched, levels);
    if (alternative_) {
      block.add(alternative_->variable,
                unflattened(has_switched * flattened(alternative_->change)));
    }
    const Expr prior = select(has_switched, variances_[1], variances_[0]);
    const Expr variance = prior / (1 + of_rows_.precision * prior);
    const Expr pull = of_rows_.pull - of_rows_.precision * gather(swept.changes, levels);
    block.add(variables_,
              unflattened(draw_normal({element_}, to_mean_ + variance * pull, sqrt(variance))));
  }

 private:
  Expr is_read() const { return less(literal(variables_, 0), of_rows_.precision); }
  Expr flattened(Expr array) const { return gather(broadcast(array, variables_->axes), places_); }
  Expr unflattened(Expr values) const {
    return scatter_onto(variables_->axes, values, {element_}, places_);
  }

  Expr variables_;
  ir::Axis element_;
  Indices level_of_element_;
  ir::IndexMaps places_;
  Evidence of_rows_;  // for a change from the prior's mean
  Expr to_mean_;
  std::array<Expr, 2> variances_;
  std::optional<Variates::Alternative> alternative_;
};

/// Adds what some rows say of a walk's levels. Returns the effect that it integrates out, if any.
std::optional<NestedEffect> add_evidence(std::array<Evidence, 2>& sums, const SweptEffects& effects,
                                         const LinearLikelihood& rows, const LinearTerm& term) {
  const ir::Axes& levels = term.effect()->axes;
  const ir::Axis row = rows.gaussian.row;
  const Evidence of_rows = evidence_of_rows(rows.gaussian, term);
  if (const std::optional<Nesting> nesting = coarsest_nesting(effects.latent, rows, term)) {
    const NestedEffect nested(effects, *nesting, of_rows, row);
    sums = {sums[0] + nested.evidence_of(levels, 0), sums[1] + nested.evidence_of(levels, 1)};
    return nested;
  }
  const Evidence own = summed_onto(levels, of_rows, row, elements_of(term, row));
  sums = {sums[0] + own, sums[1] + own};
  return std::nullopt;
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
                    .log_odds = variates.log_odds(),
                    .labels = variates.label()};
  std::vector<NestedEffect> nested;
  for (const LinearLikelihood& rows : effects.latent.likelihoods) {
    const std::vector<const LinearTerm*> terms = terms_that_read(rows, walk);
    if (&rows == &steps || terms.empty()) {
      continue;
    }
    if (terms.size() > 1 || !terms[0]->inner.empty()) {
      return std::nullopt;
    }
    if (std::optional<NestedEffect> own = add_evidence(inputs.evidence, effects, rows, *terms[0])) {
      nested.push_back(std::move(*own));
    }
  }
  ir::SweptBlock block{.kind = ir::SweptBlock::Kind::Steps};
  const ir::Exprs sds = variates.add_mixing_draws(block, variates.label());
  inputs.variance = {square(sds[1]), square(sds[0])};
  const SweptSteps swept = draw_steps(std::move(*walks), inputs);
  block.add(variates.label(), swept.labels - variates.label());
  block.add(effects.variables.at(walk), swept.changes);
  for (const NestedEffect& effect : nested) {
    effect.add_draw(block, swept);
  }
  return block;
}

}  // namespace cenote::passes
