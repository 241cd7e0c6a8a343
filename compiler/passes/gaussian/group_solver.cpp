#include <algorithm>
#include <utility>

#include "compiler/passes/gaussian/regression_form.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// A funnel or a ridge costs NUTS hundreds of steps a draw, so removing the last one is worth more
/// than `largest_cost_ratio`.
constexpr double largest_cost_ratio_for_funnel = 300;

/// Which effects have a shape that the kernel takes.
class Shapes {
 public:
  explicit Shapes(const LatentGaussian& latent)
      : latent_(latent),
        likelihood_(latent.likelihoods.front().gaussian),
        terms_(latent.likelihoods.front().terms) {}

  /// Each element of an effect must be the coefficient of one column, for one group or for all.
  bool fits(Expr effect) const {
    if (std::ranges::count(terms_, effect, &LinearTerm::effect) != 1) {
      return false;
    }
    const LinearTerm& term = term_of(effect);
    if (latent_.prior_of(effect).distribution->is_joint()) {
      return false;
    }
    // A factor that can be zero would hide the effect from the draw that recovers it.
    return term.factor->sign == ir::Sign::Positive && (is_shared(term) || is_local(term));
  }

  bool is_of_other_factor(Expr effect, const ir::IndexMap& factor) const {
    const LinearTerm& term = term_of(effect);
    return !is_shared(term) && term.deviation->maps[0] != factor;
  }

  /// The factor with the most effects, if any has some. All effects must fit.
  std::optional<ir::IndexMap> largest_factor() const {
    std::optional<ir::IndexMap> largest;
    std::size_t most = 0;
    for (const LinearTerm& term : terms_) {
      if (!term.deviation || is_shared(term)) {
        continue;
      }
      std::size_t elements = 0;
      for (const LinearTerm& other : terms_) {
        if (other.deviation && other.deviation->maps == term.deviation->maps) {
          elements += size_of(other.effect()->axes);
        }
      }
      if (elements > most) {
        largest = term.deviation->maps[0];
      }
      most = std::max(most, elements);
    }
    return largest;
  }

 private:
  const LinearTerm& term_of(Expr effect) const {
    return *std::ranges::find(terms_, effect, &LinearTerm::effect);
  }

  bool is_shared(const LinearTerm& term) const {
    return term.deviation->op != ir::Op::Gather && term.deviation->axes == term.inner &&
           !has(term.factor->axes, likelihood_.row);
  }

  bool is_local(const LinearTerm& term) const {
    const ir::IndexMaps& maps = term.deviation->maps;
    if (maps.size() != 1 || maps[0].source != likelihood_.row) {
      return false;
    }
    const ir::Random& prior = latent_.prior_of(term.effect());
    if (!prior.distribution->is_proper() || has(prior.axes, likelihood_.row) ||
        prior.axes - ir::Axes{maps[0].target} != term.inner) {
      return false;
    }
    const RowGroups levels = groups_of_factor(*term.deviation->graph, maps[0]);
    return levels.keeps_constant(term.factor) && levels.keeps_constant(likelihood_.scale);
  }

  const LatentGaussian& latent_;
  const GaussianLikelihood& likelihood_;
  const std::vector<LinearTerm>& terms_;
};

/// With one group, a shared effect can equally be treated as local. The kernel then factors a
/// matrix as large as the rows and not as the columns, which is cheaper for a wide regression. A
/// local effect needs a scale, so one with a flat prior stays shared.
RegressionForm in_terms_of_rows_if_wide(const LatentGaussian& latent, const RegressionForm& form) {
  if (form.groups.axis().extent > 1 || form.has_local() ||
      form.likelihood.row.extent > form.columns()) {
    return form;
  }
  RegressionForm by_rows = form;
  for (ColumnBlock& block : by_rows.blocks) {
    if (block.shared && latent.prior_of(block.shared->effect()).distribution->is_proper()) {
      std::swap(block.local, block.shared);
    }
  }
  return by_rows.has_local() ? by_rows : form;
}

const ColumnBlock& widest_shared_block(const RegressionForm& form) {
  return *std::ranges::max_element(form.blocks, {}, [](const ColumnBlock& block) {
    return block.shared ? size_of(block.inner) : 0;
  });
}

/// Adds the widest shared effect to `sampled`. Among very many it adds several, so that the search
/// for an affordable form has few rounds.
void sample_widest(RegressionForm form, ir::ExprSet& sampled) {
  constexpr std::size_t blocks_for_one_more = 16;
  constexpr std::size_t many_blocks = 64;
  const std::size_t count =
      form.blocks.size() < many_blocks ? 1 : form.blocks.size() / blocks_for_one_more;
  for (std::size_t i = 0; i < count && form.has_shared(); ++i) {
    const ColumnBlock& widest = widest_shared_block(form);
    sampled.insert(widest.shared->effect());
    form.blocks[&widest - form.blocks.data()].shared.reset();
  }
}

/// Whether the next cheaper form would leave NUTS a funnel or a ridge that this one removes. That
/// form samples the widest shared effect, which makes a funnel if it is the mean of the groups'
/// effects; and the coefficients of a regression with more columns than rows lie on a ridge.
bool removes_funnel(const RegressionForm& form, bool is_deepest) {
  if (form.groups.axis().extent == 1) {
    return form.has_local() && !form.has_shared();
  }
  return is_deepest && form.has_shared() && widest_shared_block(form).local;
}

bool is_affordable(const RegressionForm& form, bool is_deepest) {
  double sampled_cost =
      form.offset ? form.plain_cost() : std::min(form.plain_cost(), form.folded_cost());
  for (const Expr effect : effects_of(form)) {
    sampled_cost += operations_a_coordinate * size_of(effect->axes);
  }
  return form.cost() <= sampled_cost * (removes_funnel(form, is_deepest)
                                            ? largest_cost_ratio_for_funnel
                                            : largest_cost_ratio);
}

Offer offer_of(const RegressionForm& form, std::size_t likelihood) {
  Offer offer{effects_of(form), form.cost()};
  if (form.has_local() && form.has_shared() && form.groups.axis().extent > 1) {
    offer.notes.push_back({rewrite::marginalise_shared, true,
                           "the effects that all groups share are among them, which leaves no "
                           "funnel between the levels"});
  }
  offer.apply = [=](ir::Program program) { return apply(std::move(program), likelihood, form); };
  return offer;
}

}  // namespace

std::optional<RegressionForm> deepest_form(const ir::Program& program, LatentGaussian latent) {
  while (!latent.effects.empty()) {
    const Shapes shapes(latent);
    const auto any_effect = [&](const auto& holds) {
      return std::ranges::any_of(latent.effects, holds, &ir::Random::value);
    };
    const auto is_misshapen = [&](Expr effect) { return !shapes.fits(effect); };
    if (any_effect(is_misshapen)) {
      latent = without(program, latent, is_misshapen);
      continue;
    }
    const std::optional<ir::IndexMap> factor = shapes.largest_factor();
    const auto is_beside = [&](Expr effect) { return shapes.is_of_other_factor(effect, *factor); };
    if (!factor || !any_effect(is_beside)) {
      return arrange(latent.likelihoods[0].gaussian, latent.likelihoods[0].terms, factor);
    }
    latent = without(program, latent, is_beside);
  }
  return std::nullopt;
}

bool is_grouped_regression(const LatentGaussian& latent) {
  if (latent.likelihoods.size() != 1) {
    return false;
  }
  const Shapes shapes(latent);
  const auto all_effects = [&](const auto& holds) {
    return std::ranges::all_of(latent.effects, holds, &ir::Random::value);
  };
  if (!all_effects([&](Expr effect) { return shapes.fits(effect); })) {
    return false;
  }
  const std::optional<ir::IndexMap> factor = shapes.largest_factor();
  return !factor ||
         all_effects([&](Expr effect) { return !shapes.is_of_other_factor(effect, *factor); });
}

/// Leaves one shared effect after another to NUTS, until the rest are cheap enough.
Answer solve_by_groups(const ir::Program& program, const LatentGaussian& latent,
                       const std::set<std::string>& disabled) {
  if (latent.likelihoods.size() != 1) {
    return Refusal{"shares its effects with another likelihood"};
  }
  Refusal refusal{
      "has no Gaussian effects that belong to the levels of one factor, or to all rows"};
  ir::ExprSet sampled;
  const auto is_sampled = [&](Expr effect) { return sampled.contains(effect); };
  while (std::optional<RegressionForm> form =
             deepest_form(program, without(program, latent, is_sampled))) {
    const bool is_too_deep =
        disabled.contains(rewrite::marginalise_shared) && form->has_local() && form->has_shared();
    form = in_terms_of_rows_if_wide(latent, *form);
    if (!is_too_deep && is_affordable(*form, sampled.empty())) {
      return offer_of(*form, latent.likelihoods[0].position);
    }
    refusal.reason = "has so many columns that a gradient would cost too much";
    if (!form->has_shared()) {
      break;
    }
    sample_widest(*form, sampled);
  }
  return refusal;
}

}  // namespace cenote::passes
