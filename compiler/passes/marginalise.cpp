#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "compiler/passes/gaussian/regression_form.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/passes.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// Integrating effects out saves steps, and its kernel does more operations a second than other
/// code. It is chosen up to this many times the operations: more where it removes every funnel or
/// ridge, which cost NUTS hundreds of steps a draw.
constexpr double dearest = 40;
constexpr double dearest_cure = 300;

/// What one sampled coordinate costs in its prior and in the sampler, as multiplications.
constexpr double operations_a_coordinate = 50;

/// Narrows a set of candidate effects until all that are left can be integrated out together.
class EffectSearch {
 public:
  EffectSearch(const ir::Program& program, const ir::Random& statement,
               const GaussianLikelihood& likelihood, const ir::ExprSet& sampled)
      : program_(program), statement_(statement), likelihood_(likelihood) {
    for (const ir::Random& prior : program.priors) {
      if (is_scale_mixture(prior) && !sampled.contains(prior.value)) {
        // A known location would be taken off y, digits and all; `apply` gives it to the kernel.
        const Expr location = location_of(prior);
        locations_[prior.value] = location->varies() ? location : location->graph->literal(0);
      }
    }
  }

  std::optional<RegressionForm> run() {
    while (!locations_.empty()) {
      terms_ = expand_linear(likelihood_.mean, likelihood_.row, locations_);
      if (drop_those_used_otherwise() || drop_misshapen()) {
        continue;
      }
      const std::optional<ir::IndexMap> factor = largest_factor();
      if (!factor || !drop_those_beside(*factor)) {
        return arrange(likelihood_, terms_, factor);
      }
    }
    return std::nullopt;
  }

 private:
  template <typename Predicate>
  bool drop(const Predicate& must_go) {
    return std::erase_if(locations_,
                         [&](const auto& candidate) { return must_go(candidate.first); }) > 0;
  }

  /// The density may read an effect only linearly, in this mean or in another effect's location.
  bool drop_those_used_otherwise() {
    ir::Exprs others = program_.terms;
    others.push_back(statement_.arguments[1]);
    for (const LinearTerm& term : terms_) {
      others.push_back(term.factor);
    }
    for (const ir::Requirement& requirement : program_.requirements) {
      others.push_back(requirement.holds);
    }
    for (const ir::Random& likelihood : program_.likelihoods) {
      if (&likelihood != &statement_) {
        others.insert(others.end(), likelihood.arguments.begin(), likelihood.arguments.end());
      }
    }
    for (const ir::Random& prior : program_.priors) {
      for (std::size_t i = 0; i < prior.arguments.size(); ++i) {
        if (!locations_.contains(prior.value) || i + 2 != prior.arguments.size()) {
          others.push_back(prior.arguments[i]);
        }
      }
    }
    bool has_dropped = false;
    // An effect that is sampled reads its location, so those in there go too.
    while (!others.empty()) {
      for (const Expr node : ir::reachable(std::exchange(others, {}))) {
        if (const auto effect = locations_.find(node); effect != locations_.end()) {
          others.push_back(effect->second);
          locations_.erase(effect);
          has_dropped = true;
        }
      }
    }
    return has_dropped;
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
    const auto prior = std::ranges::find(program_.priors, term.effect(), &ir::Random::value);
    if (!prior->distribution->is_proper() || has(prior->axes, likelihood_.row) ||
        prior->axes - ir::Axes{maps[0].target} != term.inner) {
      return false;
    }
    const RowGroups levels = groups_of_factor(*program_.graph, maps[0]);
    return levels.keeps_constant(term.factor) && levels.keeps_constant(likelihood_.scale);
  }

  /// Each element of an effect must be the coefficient of one column, for one group or for all.
  bool drop_misshapen() {
    return drop([&](Expr effect) {
      if (std::ranges::count(terms_, effect, &LinearTerm::effect) != 1) {
        return true;
      }
      const LinearTerm& term = *std::ranges::find(terms_, effect, &LinearTerm::effect);
      // A factor that can be zero would hide the effect from the draw that recovers it.
      return term.factor->sign != ir::Sign::Positive || (!is_shared(term) && !is_local(term));
    });
  }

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

  bool drop_those_beside(const ir::IndexMap& factor) {
    return drop([&](Expr effect) {
      const LinearTerm& term = *std::ranges::find(terms_, effect, &LinearTerm::effect);
      return !is_shared(term) && term.deviation->maps[0] != factor;
    });
  }

  const ir::Program& program_;
  const ir::Random& statement_;
  const GaussianLikelihood& likelihood_;
  ir::ExprMap locations_;
  std::vector<LinearTerm> terms_;
};

ir::Exprs effects_of(const RegressionForm& form) {
  ir::Exprs effects;
  for (const ColumnBlock& block : form.blocks) {
    for (const std::optional<LinearTerm>* term : {&block.local, &block.shared}) {
      if (*term) {
        effects.push_back((*term)->effect());
      }
    }
  }
  return effects;
}

/// What all rows of a lone group share is that group's own, and then the matrix to factor has the
/// size of the rows, not of the columns. A flat prior has no spread, and cannot be taken so.
RegressionForm in_terms_of_rows_if_wide(const ir::Program& program, const RegressionForm& form) {
  if (form.groups.axis().extent > 1 || form.has_local() ||
      form.likelihood.row.extent > form.columns()) {
    return form;
  }
  RegressionForm by_rows = form;
  for (ColumnBlock& block : by_rows.blocks) {
    if (block.shared &&
        std::ranges::find(program.priors, block.shared->effect(), &ir::Random::value)
            ->distribution->is_proper()) {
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

/// Of very many shared effects it takes several, so that the search has few rounds.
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

/// The next cheaper form samples the widest shared effect. That makes a funnel if the groups'
/// effects lie around it.
bool is_cure(const RegressionForm& form, bool is_deepest) {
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
  return form.cost() <= (is_cure(form, is_deepest) ? dearest_cure : dearest) * sampled_cost;
}

/// Leaves one shared effect after another to NUTS, until the rest are cheap enough.
std::optional<RegressionForm> choose_form(ir::Program& program, const ir::Random& statement,
                                          Depth depth) {
  const std::optional<GaussianLikelihood> gaussian = as_gaussian(statement);
  std::string reason =
      gaussian ? " has no Gaussian effect that enters its mean linearly and nothing else"
               : " is " + statement.distribution->name + ", and not a plain normal or lognormal";
  for (ir::ExprSet sampled; gaussian;) {
    std::optional<RegressionForm> form = EffectSearch(program, statement, *gaussian, sampled).run();
    if (!form) {
      break;
    }
    const bool is_too_deep = depth == Depth::Groups && form->has_local() && form->has_shared();
    form = in_terms_of_rows_if_wide(program, *form);
    if (!is_too_deep && is_affordable(*form, sampled.empty())) {
      return form;
    }
    reason = " has so many columns that a gradient would cost too much";
    if (!form->has_shared()) {
      break;
    }
    sample_widest(*form, sampled);
  }
  program.notes.push_back({rewrite::marginalise, false, statement.name + reason});
  return std::nullopt;
}

}  // namespace

ir::Program marginalise(ir::Program program, Depth depth) {
  for (std::size_t i = program.likelihoods.size(); i-- > 0;) {
    const std::optional<RegressionForm> form = choose_form(program, program.likelihoods[i], depth);
    if (!form) {
      continue;
    }
    std::vector<std::string> names;
    for (const Expr effect : effects_of(*form)) {
      names.push_back(effect->name);
    }
    program.notes.push_back(
        {rewrite::marginalise, true,
         fmt::format("{} integrated out, and drawn back exactly", join(names, ", "))});
    if (form->has_local() && form->has_shared() && form->groups.axis().extent > 1) {
      program.notes.push_back({rewrite::marginalise_shared, true,
                               "the effects that all groups share are among them, which leaves no "
                               "funnel between the levels"});
    }
    program = apply(std::move(program), i, *form);
  }
  return program;
}

}  // namespace cenote::passes
