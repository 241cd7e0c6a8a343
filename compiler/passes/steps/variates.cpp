#include "compiler/passes/steps/variates.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/steps/primitives.h"

namespace cenote::passes {
namespace {

using ir::Expr;

constexpr double least_variate = 1e-200;  // so that a variance is finite

/// In front, since the last priors may be standard coordinates.
Expr add_flat_parameter(ir::Program& program, const ir::Random& beside, const std::string& name) {
  const Expr value = program.graph->argument(name, beside.axes);
  program.priors.insert(program.priors.begin(),
                        {name, beside.span, beside.axes, value, &ir::flat()});
  return value;
}

/// A draw is added to the position as a change, which rounds it.
Expr is_set(Expr label) { return less(literal(label, 0.5), label); }

}  // namespace

bool Variates::are_needed_by(const ir::Random& statement) {
  return statement.distribution->mixing != nullptr || spike_and_slab_of(statement);
}

Variates::Variates(ir::Program& program, ir::Random statement) : written_(std::move(statement)) {
  if (const auto both = spike_and_slab_of(written_)) {
    parts_ = {{(*both)[0]}, {(*both)[1]}};
    label_ = add_flat_parameter(program, written_, written_.name + " label");
    const Expr weight = written_.arguments[0];
    program.terms.push_back(
        hoist_gathers(total(written_.axes, select(is_set(label_), log(weight), log1p(-weight)))));
  } else {
    parts_ = {{written_}};
  }
  for (Part& part : parts_) {
    if (part.law.distribution->mixing == nullptr) {
      continue;
    }
    part.log_variate = add_flat_parameter(program, written_, part.law.name + " mixing");
    terms_.push_back(program.terms.size());
    program.terms.push_back(total(written_.axes, part.log_prior(part.log_variate)));
  }
}

Expr Variates::Part::log_prior(Expr at) const {
  const ir::Distribution::Mixing own = mixing();
  return ir::Random{{}, {}, law.axes, exp(at), own.distribution, own.arguments}.log_density() + at;
}

Expr Variates::Part::sd(Expr at) const {
  return log_variate ? scale() * exp(mixing().power * at) : scale();
}

/// The variate of a part that is not in use has its prior.
Expr Variates::Part::draw(Expr is_in_use) const {
  const ir::Distribution::Mixing own = mixing();
  ir::Exprs operands{is_in_use, (law.value - location_of(law)) / scale()};
  operands.insert(operands.end(), own.arguments.begin(), own.arguments.end());
  return log(draw_elements(law.axes, operands, [own](Rng& rng, const double* given) {
    const double variate = given[0] != 0 ? own.draw_given(rng, given + 2, given[1])
                                         : own.distribution->draw(rng, given + 2);
    return std::max(variate, least_variate);
  }));
}

Expr Variates::location() const { return location_of(parts_[0].law); }

Expr Variates::log_odds() const {
  const Expr weight = written_.arguments[0];
  return hoist_gathers(log(weight) - log1p(-weight));
}

Expr Variates::stretch() const { return exp(parts_[0].mixing().power * parts_[0].log_variate); }

bool Variates::has_sampled_tails() const {
  return !label_ && std::ranges::any_of(parts_[0].mixing().arguments,
                                        [](Expr argument) { return argument->varies(); });
}

ir::Random Variates::normal() const {
  const Expr first = parts_[0].sd(parts_[0].log_variate);
  ir::Random given = written_;
  given.distribution = &ir::normal();
  given.arguments = {
      location(),
      label_ ? select(is_set(label_), first, parts_[1].sd(parts_[1].log_variate)) : first};
  return given;
}

Variates::Alternative Variates::draw_alternative() const {
  static constexpr double widest =
      8;  // the logarithm of a stretch; the wide ones are uniform in it
  const Part& part = parts_[0];
  const ir::Distribution::Mixing own = part.mixing();
  ir::Exprs operands{part.log_variate};  // which makes it a new draw in each sweep
  operands.insert(operands.end(), own.arguments.begin(), own.arguments.end());
  const Expr other = draw_elements(written_.axes, operands, [own](Rng& rng, const double* given) {
    return rng.below(2) == 0
               ? widest * rng.uniform() / own.power
               : std::log(std::max(own.distribution->draw(rng, given + 1), least_variate));
  });
  const auto log_proposal_over_prior = [&](Expr at) {
    const Expr is_wide = less(abs(own.power * at - widest / 2), literal(at, widest / 2));
    return zero_where_zero(is_wide,
                           softplus(std::log(std::abs(own.power) / widest) - part.log_prior(at)));
  };
  return {part.log_variate, other - part.log_variate, part.sd(other),
          log_proposal_over_prior(part.log_variate) - log_proposal_over_prior(other)};
}

ir::Exprs Variates::add_mixing_draws(ir::SweptBlock& block, Expr labels) const {
  const Expr is_first = labels ? is_set(labels) : literal(written_.value, 1);
  ir::Exprs sds;
  for (const Part& part : parts_) {
    Expr drawn;
    if (part.log_variate) {
      drawn = part.draw(sds.empty() ? is_first : 1 - is_first);
      block.add(part.log_variate, drawn - part.log_variate);
    }
    sds.push_back(part.sd(drawn));
  }
  return sds;
}

void Variates::add_draws(ir::SweptBlock& block) const {
  Expr labels;
  if (label_) {
    const Expr odds = log_odds() + parts_[0].law.log_density() - parts_[1].law.log_density();
    labels = draw_elements(written_.axes, {odds}, [](Rng& rng, const double* given) {
      return rng.logistic() < given[0] ? 1.0 : 0.0;
    });
    block.add(label_, labels - label_);
  }
  add_mixing_draws(block, labels);
}

}  // namespace cenote::passes
