#include "compiler/passes/steps/level_evidence.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/sparse/sparse_model.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// More rows than this pull a level to themselves even while they pass for outliers.
constexpr std::size_t most_rows_that_switch = 4;
// A switch needs a fitting alternative for each of a level's variates, so where those are several,
// few are wide.
constexpr double wide_among_rows = 0.1;
constexpr double wide_among_effects = 0.3;

Evidence summed_onto(const ir::Axes& array, const Evidence& each, ir::Axis from,
                     const ir::IndexMaps& maps) {
  const auto summed = [&](Expr values) {
    return values->is_literal(0) ? values : scatter_onto(array, values, {from}, maps);
  };
  return {summed(each.precision), summed(each.pull), summed(each.constant)};
}

/// Each row's, but for its constant.
Evidence evidence_of_rows(const GaussianLikelihood& rows, const LinearTerm& term, Expr sd) {
  const Expr coefficient = term.design * term.factor;
  const Expr weighted = coefficient / square(sd);
  return {weighted * coefficient, weighted * (rows.response - rows.mean), literal(weighted, 0)};
}

}  // namespace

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

/// An effect that enters the rows as the walk does, each of its elements beside one level alone.
/// If it were held, it would pin the levels wherever it outweighs the rows' noise.
struct LevelEvidence::Nesting {
  Expr effect;
  Indices element_of_row;
  Indices level_of_element;
};

std::optional<LevelEvidence::Nesting> LevelEvidence::nesting_of(const LinearTerm& term,
                                                                ir::Axis row,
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
std::optional<LevelEvidence::Nesting> LevelEvidence::coarsest_nesting(const LatentGaussian& latent,
                                                                      const LinearLikelihood& rows,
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

LevelEvidence::LevelEvidence(const SweptEffects& effects, std::size_t likelihood, Expr walk)
    : levels_(walk->axes) {
  const auto& [unmerged, variates] = effects.rows[likelihood];
  const bool switches = variates != nullptr && !variates->label() &&
                        unmerged.gaussian.row.extent <= most_rows_that_switch * size_of(levels_);
  const LinearLikelihood& rows = switches ? unmerged : effects.latent.likelihoods[likelihood];
  const LinearTerm& term = *terms_that_read(rows, walk).front();
  const GaussianLikelihood& gaussian = rows.gaussian;
  row_ = gaussian.row;
  level_of_row_ = ir::positions_of(*walk->graph, levels_, row_, elements_of(term, row_));

  const Expr sd = gaussian.known_scale * gaussian.scale;
  std::array<Evidence, 2> of_rows;
  of_rows.fill(evidence_of_rows(gaussian, term, sd));
  if (switches) {
    of_rows_ = variates->draw_alternative(wide_among_rows);
    const auto log_density = [&](Expr under) {
      return unit_normal((gaussian.response - gaussian.mean) / under) - log(under);
    };
    of_rows[1] = evidence_of_rows(gaussian, term, of_rows_->sd);
    of_rows[1].constant = of_rows_->log_odds + log_density(of_rows_->sd) - log_density(sd);
  }
  if (const std::optional<Nesting> nesting = coarsest_nesting(effects.latent, rows, term)) {
    integrate_out(effects, *nesting, of_rows);
    return;
  }
  std::ranges::transform(of_rows, of_levels_.begin(), [&](const Evidence& each) {
    return summed_onto(levels_, each, row_, level_of_row_);
  });
}

void LevelEvidence::integrate_out(const SweptEffects& effects, const Nesting& nesting,
                                  const std::array<Evidence, 2>& of_rows) {
  ir::Graph& graph = *nesting.effect->graph;
  Indices all(nesting.level_of_element.size());
  std::iota(all.begin(), all.end(), 0);
  const ir::Axis element = graph.add_axis("element", all.size(), ir::Axis::Rank::Row);
  Nested& nested =
      nested_.emplace(Nested{effects.variables.at(nesting.effect), element,
                             ir::positions_of(graph, nesting.effect->axes, element, all),
                             ir::positions_of(graph, levels_, element, nesting.level_of_element)});
  const SparseModel::Effect effect(effects.latent.prior_of(nesting.effect), graph.literal(0));
  const Expr to_mean = nested.to_mean = nested.flattened(effect.mean - nested.variables);
  const ir::IndexMaps element_of_row =
      ir::positions_of(graph, {element}, row_, nesting.element_of_row);
  std::ranges::transform(of_rows, nested.of_rows.begin(), [&](const Evidence& each) {
    const auto [precision, pull, constant] = summed_onto({element}, each, row_, element_of_row);
    return Evidence{precision, pull - precision * to_mean,
                    constant + to_mean * (pull - 0.5 * precision * to_mean)};
  });
  nested.is_read = less(graph.literal(0), nested.of_rows[0].precision);
  nested.variances.fill(nested.flattened(square(effect.scale)));
  const auto variates = std::ranges::find(effects.variates, nesting.effect,
                                          [](const Variates& it) { return it.written().value; });
  if (variates != effects.variates.end()) {
    nested.alternative = variates->draw_alternative(wide_among_effects);
    nested.variances[1] = select(nested.is_read, nested.flattened(square(nested.alternative->sd)),
                                 nested.variances[0]);
  }
  for (const std::size_t which : {0, 1}) {
    of_levels_.at(which) = summed_onto(levels_, nested.integrated(which), element, nested.levels);
  }
}

void LevelEvidence::add_draws(ir::SweptBlock& block, const SweptSteps& swept) const {
  if (of_rows_) {
    block.add(of_rows_->variable, gather(swept.has_switched, level_of_row_) * of_rows_->change);
  }
  if (nested_) {
    nested_->add_draws(block, swept);
  }
}

Expr LevelEvidence::Nested::flattened(Expr array) const {
  return gather(broadcast(array, variables->axes), places);
}

Expr LevelEvidence::Nested::unflattened(Expr values) const {
  return scatter_onto(variables->axes, values, {element}, places);
}

Evidence LevelEvidence::Nested::integrated(std::size_t which) const {
  const auto [precision, pull, constant] = of_rows.at(which);
  const Expr kept = 1 / (1 + precision * variances.at(which));
  const Expr log_odds = alternative && which == 1
                            ? zero_where_zero(is_read, flattened(alternative->log_odds))
                            : literal(kept, 0);
  return {kept * precision, kept * pull,
          constant + log_odds + 0.5 * (log(kept) + kept * variances.at(which) * square(pull))};
}

void LevelEvidence::Nested::add_draws(ir::SweptBlock& block, const SweptSteps& swept) const {
  const Expr has_switched = is_read * gather(swept.has_switched, levels);
  if (alternative) {
    block.add(alternative->variable, unflattened(has_switched * flattened(alternative->change)));
  }
  const Expr prior = select(has_switched, variances[1], variances[0]);
  const Expr precision = select(has_switched, of_rows[1].precision, of_rows[0].precision);
  const Expr pull = select(has_switched, of_rows[1].pull, of_rows[0].pull) -
                    precision * gather(swept.changes, levels);
  const Expr variance = prior / (1 + precision * prior);
  block.add(variables,
            unflattened(draw_normal({element}, to_mean + variance * pull, sqrt(variance))));
}

}  // namespace cenote::passes
