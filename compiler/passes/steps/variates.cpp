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
/// The logarithm of a wide variate's stretch is uniform from 0 to this.
constexpr double widest = 8;

/// In front, since the last priors may be standard coordinates.
Expr add_flat_parameter(ir::Program& program, const ir::Random& beside, const std::string& name) {
  const Expr value = program.graph->argument(name, beside.axes);
  program.priors.insert(program.priors.begin(),
                        {name, beside.span, beside.axes, value, &ir::flat()});
  return value;
}

/// A draw is added to the position as a change, which rounds it.
Expr is_set(Expr label) { return less(literal(label, 0.5), label); }

/// What `sum` adds to `base`, if it is written so.
Expr excess_of(Expr sum, Expr base) {
  if (sum->op == ir::Op::Subtract && sum->operands[0] == base) {
    return -sum->operands[1];
  }
  if (sum->op != ir::Op::Add) {
    return {};
  }
  return sum->operands[0] == base   ? sum->operands[1]
         : sum->operands[1] == base ? sum->operands[0]
                                    : Expr();
}

}  // namespace

bool Variates::are_needed_by(const ir::Random& statement) {
  return statement.distribution->mixing != nullptr || scale_mixtures_in(statement);
}

Variates::Variates(ir::Program& program, ir::Random statement) : written_(std::move(statement)) {
  if (const auto both = scale_mixtures_in(written_)) {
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

/// Where the part is not in use, the variate is from its prior or else wide.
Expr Variates::Part::draw(Expr is_in_use, double share_of_wide) const {
  const ir::Distribution::Mixing own = mixing();
  // With the variate among its operands, it is drawn anew in each sweep.
  ir::Exprs operands{is_in_use, (law.value - location_of(law)) / scale(), log_variate};
  operands.insert(operands.end(), own.arguments.begin(), own.arguments.end());
  return log(draw_elements(law.axes, operands, [=](Rng& rng, const double* given) {
    const double* arguments = given + 3;
    if (given[0] != 0) {
      return std::max(own.draw_given(rng, arguments, given[1]), least_variate);
    }
    return share_of_wide > 0 && rng.uniform() < share_of_wide
               ? std::exp(widest * rng.uniform() / own.power)
               : std::max(own.distribution->draw(rng, arguments), least_variate);
  }));
}

Expr Variates::Part::log_prior_over_proposal(Expr at, double share_of_wide) const {
  const double power = mixing().power;
  const double log_wide = std::log(share_of_wide / (1 - share_of_wide) * std::abs(power) / widest);
  const Expr is_wide = less(abs(power * at - widest / 2), literal(at, widest / 2));
  return -std::log1p(-share_of_wide) - zero_where_zero(is_wide, softplus(log_wide - log_prior(at)));
}

ir::ExprSet Variates::parameters() const {
  ir::ExprSet all;
  for (const Expr parameter : {label_, parts_.front().log_variate, parts_.back().log_variate}) {
    if (parameter) {
      all.insert(parameter);
    }
  }
  return all;
}

/// What both parts' locations have in common stays outside the choice, and so stays linear.
Expr Variates::location() const {
  const Expr first = location_of(parts_.front().law);
  const Expr second = location_of(parts_.back().law);
  if (first == second) {
    return first;
  }
  if (const Expr offset = excess_of(first, second)) {
    return second + zero_where_zero(is_set(label_), offset);
  }
  if (const Expr offset = excess_of(second, first)) {
    return first + zero_where_zero(1 - is_set(label_), offset);
  }
  return select(is_set(label_), first, second);
}

Expr Variates::log_odds() const {
  const Expr weight = written_.arguments[0];
  return hoist_gathers(log(weight) - log1p(-weight));
}

std::optional<Variates::Stretched> Variates::stretched() const {
  const Expr scale = split_product(parts_[0].scale()).varying;
  ir::Exprs stretches;
  for (const Part& part : parts_) {
    const auto [fixed, varying] = split_product(part.scale());
    if (varying != scale) {
      return std::nullopt;
    }
    stretches.push_back(part.log_variate ? abs(fixed) * exp(part.mixing().power * part.log_variate)
                                         : abs(fixed));
  }
  return Stretched{abs(scale),
                   label_ ? select(is_set(label_), stretches[0], stretches[1]) : stretches[0]};
}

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

Variates::Alternative Variates::draw_alternative(double share_of_wide) const {
  const Part& part = parts_[0];
  const Expr other = part.draw(literal(part.log_variate, 0), share_of_wide);
  return {part.log_variate, other - part.log_variate, part.sd(other),
          part.log_prior_over_proposal(other, share_of_wide) -
              part.log_prior_over_proposal(part.log_variate, share_of_wide)};
}

void Variates::add_draws(ir::SweptBlock& block) const {
  Expr is_in_use = literal(written_.value, 1);
  if (label_) {
    const Expr odds = log_odds() + parts_[0].law.log_density() - parts_[1].law.log_density();
    is_in_use = draw_elements(written_.axes, {odds}, [](Rng& rng, const double* given) {
      return rng.logistic() < given[0] ? 1.0 : 0.0;
    });
    block.add(label_, is_in_use - label_);
  }
  for (const Part& part : parts_) {
    if (part.log_variate) {
      block.add(part.log_variate, part.draw(is_in_use, 0) - part.log_variate);
    }
    is_in_use = 1 - is_in_use;
  }
}

Variates::Choice Variates::add_draws_for_choice(ir::SweptBlock& block) const {
  constexpr double share_of_wide = 0.5;
  Choice choice{.log_odds = log_odds()};
  for (const std::size_t label : {0, 1}) {
    const Part& part = parts_[1 - label];
    Expr drawn;
    if (part.log_variate) {
      drawn = part.draw(label == 1 ? is_set(label_) : 1 - is_set(label_), share_of_wide);
      block.add(part.log_variate, drawn - part.log_variate);
      const Expr weight = part.log_prior_over_proposal(drawn, share_of_wide);
      choice.log_odds = label == 1 ? choice.log_odds + weight : choice.log_odds - weight;
    }
    choice.variances.at(label) = square(part.sd(drawn));
  }
  return choice;
}

}  // namespace cenote::passes
