// The turn of NUTS between two sweeps over columns. If it held all effects, their thousands of
// priors would pin a global scale. So the effects that the data hardly see are *weak*, and stretch
// with their sds. *Strong* ones are held, and their local scales move against the global ones.
//
// Which is which must not change on the way. So it is drawn at random beforehand, and its
// probability is a factor of the turn's density. Weak effects stretch by common
// factors, so that a gradient needs no pass over the columns.
//
// With t what NUTS moves, and t0 its value at the start:
//
//     local scale  = held + K (log sd(t0) - log sd(t))          K is 0 unless an effect is strong
//     weak effect  = held * exp(mean of log sd(t) - log sd(t0))   over the weak ones of its level
//     strong effect = held + location(t0) - location(t)           so that the coefficient stays
//     intercept    = held + share(t0) mean(t0) - share(t) mean(t)   mean is the weak effects' fit
//
// Each is a difference of one function of t, so the way back is the same move. Only the second has
// a Jacobian. Each line reads those above it.

#include <algorithm>
#include <cmath>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/build.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

using ir::Expr;

Expr with(Expr expr, const ir::ExprMap& values) { return ir::substitute({expr}, values)[0]; }

bool reads(Expr expr, const ir::Exprs& parts) {
  return !ir::dependents({expr}, {parts.begin(), parts.end()}).empty();
}

/// The fixed points at which an sd is looked at need not be in its support.
Expr finite_log(Expr a) {
  const Expr logarithm = log(abs(a));
  return zero_where_zero(less(abs(logarithm), literal(a, HUGE_VAL)), logarithm);
}

Expr larger(Expr a, double b) { return elementwise(ir::Op::Max, {a, literal(a, b)}); }

/// One level of a block whose prior depends on what NUTS moves.
struct Level {
  const ir::ColumnEffects* effects;
  Carry::Grip grip;

  double effects_an_sd() const {
    return static_cast<double>(size_of(effects->variables->axes - grip.is_strong->axes));
  }
};

/// How far a block's local scales move, so that its strong effects keep their sds. It is one step
/// of least squares, with slopes and curvatures that are taken at fixed points. That makes it a
/// shear, which keeps volume however good it is.
class Compensation {
 public:
  Compensation(const ir::SweptColumns& block, const std::vector<Level>& levels,
               const ir::Exprs& moved, const ir::ExprMap& held)
      : block_(block), levels_(levels), moved_(moved), held_(held) {}

  Expr of(Expr scale) const {
    constexpr double information_of_an_effect = 2;  // on the logarithm of its sd
    Expr pull = literal(scale, 0);
    Expr information = information_of_prior(scale);
    for (const Level& level : levels_) {
      if (!reads(level.effects->sd, {scale})) {
        continue;
      }
      const Expr weight = information_of_an_effect * level.effects_an_sd() * level.grip.is_strong;
      const Expr log_sd = finite_log(with(level.effects->sd, scales_at(small, {})));
      const ir::Axes beside = weight->axes - scale->axes;
      pull = pull + sum(beside, weight * slope(level, scale) * (with(log_sd, held_) - log_sd));
      for (const Expr any : block_.scales) {
        information = information + sum(beside, weight * square(slope(level, any)));
      }
    }
    return pull * (1 / information);
  }

 private:
  /// There no slab or floor bends an sd.
  static constexpr double small = -2;

  ir::ExprMap scales_at(double value, ir::ExprMap others) const {
    for (const Expr scale : block_.scales) {
      others.try_emplace(scale, literal(scale, value));
    }
    return others;
  }

  /// With one scale at a value, the others at another, and all else at the origin.
  Expr at(Expr expr, Expr scale, double value, double others) const {
    ir::ExprMap values{{scale, literal(scale, value)}};
    for (const Expr part : moved_) {
      values[part] = literal(part, 0);
    }
    return with(expr, scales_at(others, values));
  }

  Expr slope(const Level& level, Expr scale) const {
    const Expr sd = level.effects->sd;
    return finite_log(at(sd, scale, small, small) / at(sd, scale, small - 1, small));
  }

  /// A heavy tail, where strong effects have their scales, says next to nothing.
  Expr information_of_prior(Expr scale) const {
    constexpr double least = 0.05;
    constexpr double in_tail = 3;
    const Expr log_prior = scale->axes == block_.inner ? block_.of_column : block_.of_cell;
    const auto curvature = [&](double value) {
      const auto near = [&](double step) { return at(log_prior, scale, value + step, 0); };
      const Expr second_difference = 2 * near(0) - near(-1) - near(1);
      return select(less(literal(scale, least), second_difference), second_difference,
                    literal(scale, least));
    };
    return elementwise(ir::Op::Min, {curvature(0), curvature(in_tail)});
  }

  const ir::SweptColumns& block_;
  const std::vector<Level>& levels_;
  const ir::Exprs& moved_;
  const ir::ExprMap& held_;
};

class CarryBuilder {
 public:
  CarryBuilder(const ir::Program& program, const ir::Exprs& position)
      : sweep_(*program.columns),
        is_packed_(program.has_fired(rewrite::pack)),
        row_(sweep_.group_of_row.source),
        group_(sweep_.group_of_row.target),
        position_(position),
        log_density_(literal(position[0], 0)),
        fit_(log_density_),
        weak_mean_(log_density_),
        held_weak_mean_(log_density_) {
    for (const Expr part : position) {
      held_[part] = carry_.held.emplace_back(argument(part->name + " held", part->axes));
    }
    for (const ir::SweptColumns& block : sweep_.blocks) {
      for (const ir::ColumnEffects* level : block.levels()) {
        carried_[level->variables] = held_.at(level->variables);
      }
      for (const Expr scale : block.scales) {
        carried_[scale] = held_.at(scale);
      }
      intercept_ = intercept_ == nullptr && block.is_intercept ? &block : intercept_;
    }
    std::ranges::copy_if(position, std::back_inserter(carry_.moved),
                         [&](Expr part) { return !carried_.contains(part); });
  }

  Carry finish(ir::Exprs terms) {
    // The intercept is the first block, and follows all the others.
    carry_.grips.resize(sweep_.blocks.size());
    for (std::size_t i = sweep_.blocks.size(); i-- > 0;) {
      add_block(sweep_.blocks[i], carry_.grips[i]);
    }
    const std::size_t end = sweep_.folds ? sweep_.first_term_of_likelihood : sweep_.end_of_terms;
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(sweep_.first_term),
                terms.begin() + static_cast<std::ptrdiff_t>(end));
    if (!sweep_.folds) {
      terms.push_back(with(sweep_.log_likelihood, {{sweep_.fit, fit_}}));
    }
    for (const Expr term : ir::substitute(terms, carried_)) {
      log_density_ = log_density_ + term;
    }
    carry_.log_density = broadcast(hoist_gathers(log_density_), {});
    carry_.gradient = ir::differentiate(carry_.log_density, carry_.moved);
    for (const Expr part : position_) {
      carry_.position.push_back(carried_.contains(part) ? broadcast(carried_.at(part), part->axes)
                                                        : part);
    }
    return carry_;
  }

 private:
  Expr argument(const std::string& name, const ir::Axes& axes) const {
    return position_[0]->graph->argument(name, axes, ir::Sign::Any, ir::Stage::Sweep);
  }

  Expr by_row(Expr by_group) const { return gather(by_group, {sweep_.group_of_row}); }

  Expr fit_of(const ir::SweptColumns& block, Expr coefficients) const {
    const Expr fit = sum(block.inner, block.design * by_row(coefficients));
    return is_packed_ && !sweep_.folds ? with_bits_packed({fit}, row_)[0] : fit;
  }

  /// `squares` are the effects', summed over all that share an sd.
  void add_prior(const ir::ColumnEffects& effects, Expr squares) {
    if (!effects.sd->is_literal(HUGE_VAL)) {
      const Expr sd = with(effects.sd, carried_);
      const auto count = static_cast<double>(size_of(effects.variables->axes - squares->axes));
      log_density_ =
          log_density_ - sum(squares->axes, 0.5 * squares / square(sd) + count * log(sd));
    }
  }

  void add_held(const ir::ColumnEffects& effects) {
    const Expr variables = carried_.at(effects.variables);
    add_prior(effects, sum(variables->axes - effects.sd->axes, square(variables)));
  }

  /// Stretches some weak effects as the geometric mean of their sds does. Returns by what share.
  Expr stretch(const ir::SweptColumns& block, const Level& level, Expr is_chosen) {
    const Expr variables = level.effects->variables;
    const Expr sd = level.effects->sd;
    const Expr log_stretches =
        sum(block.inner, is_chosen * (log(with(sd, carried_)) - log(with(sd, held_))));
    const Expr growth = expm1(log_stretches * (1 / larger(sum(block.inner, is_chosen), 1)));
    const Expr chosen = held_.at(variables) * is_chosen;
    log_density_ = log_density_ + level.effects_an_sd() * sum(log_stretches->axes, log_stretches);
    fit_ = fit_ + by_row(growth) * fit_of(block, chosen);
    if (intercept_ != nullptr) {
      const Expr mean = sum(block.inner, group_means(block) * chosen);
      weak_mean_ = weak_mean_ + (1 + growth) * mean;
      held_weak_mean_ = held_weak_mean_ + mean;
    }
    return growth * is_chosen;
  }

  /// 1 for each column in which a strong effect of the other level moves a scale of this one; or
  /// nothing if none can. Those sds change in another way than the rest.
  static Expr moved_by_other(const ir::SweptColumns& block, const std::vector<Level>& levels,
                             const Level& level) {
    const Level& other = &level == levels.data() ? levels.back() : levels.front();
    const bool shares_scale =
        &other != &level && std::ranges::any_of(block.scales, [&](Expr scale) {
          return reads(level.effects->sd, {scale}) && reads(other.effects->sd, {scale});
        });
    const Expr is_strong = other.grip.is_strong;
    return shares_scale ? less(literal(is_strong, 0), sum(is_strong->axes - block.inner, is_strong))
                        : Expr();
  }

  void add_carried(const ir::SweptColumns& block, const Level& level, Expr is_apart) {
    const auto& [is_strong, information] = level.grip;
    const Expr is_weak = 1 - is_strong;
    Expr factor = 1 + stretch(block, level, is_apart ? is_weak * (1 - is_apart) : is_weak);
    if (is_apart) {
      factor = factor + stretch(block, level, is_weak * is_apart);
    }
    const Expr held = held_.at(level.effects->variables);
    carried_[level.effects->variables] = held * factor;
    if (const Expr location = level.effects->location) {
      const Expr shift = broadcast(is_strong * (with(location, held_) - location), held->axes);
      carried_[level.effects->variables] = held * factor + shift;
      fit_ = fit_ + fit_of(block, shift);
      add_held(*level.effects);
    } else {
      add_prior(*level.effects, sum(held->axes - is_strong->axes, square(held)) * square(factor));
    }
    const Expr signal = information * square(with(level.effects->sd, carried_));
    log_density_ =
        log_density_ + sum(is_strong->axes, select(is_strong, log(-expm1(-signal)), -signal));
  }

  void add_block(const ir::SweptColumns& block, std::array<std::optional<Carry::Grip>, 2>& grips) {
    std::vector<Level> carried;
    std::vector<const ir::ColumnEffects*> held;
    Expr coefficients = literal(fit_, 0);
    for (const ir::ColumnEffects* effects : block.levels()) {
      coefficients = coefficients + held_.at(effects->variables);
      if (size_of(block.inner) == 1 || !(effects->location || reads(effects->sd, carry_.moved))) {
        held.push_back(effects);
        continue;
      }
      const ir::Axes axes = effects->sd->axes | block.inner;
      carried.push_back({effects, {argument("strong", axes), argument("information", axes)}});
      grips[has(effects->variables->axes, group_) ? 1 : 0] = carried.back().grip;
    }
    fit_ = fit_ + fit_of(block, coefficients) +
           (block.mean ? fit_of(block, block.mean) : literal(fit_, 0));
    const Compensation compensation(block, carried, carry_.moved, held_);
    for (const Expr scale : carried.empty() ? ir::Exprs() : block.scales) {
      carried_[scale] = held_.at(scale) + compensation.of(scale);
    }
    for (const Level& level : carried) {
      add_carried(block, level, moved_by_other(block, carried, level));
    }
    if (&block == intercept_) {
      shift_intercept();
    }
    for (const ir::ColumnEffects* effects : held) {
      add_held(*effects);
    }
  }

  /// Of a column with the intercept's, in each group. That is not constant if the rows have
  /// weights.
  Expr products_with_intercept(const ir::SweptColumns& block) const {
    const Expr products = block.weighted_design * intercept_->weighted_design;
    return scatter(broadcast(products, products->axes | ir::Axes{row_}), {row_},
                   {sweep_.group_of_row});
  }

  Expr for_each_intercept(Expr by_group) const {
    return intercept_->local ? by_group : sum({group_}, by_group);
  }

  Expr group_means(const ir::SweptColumns& block) const {
    return products_with_intercept(block) /
           for_each_intercept(products_with_intercept(*intercept_));
  }

  /// The intercept takes back what the weak effects add to the mean of the rows, as far as its own
  /// prior lets it.
  void shift_intercept() {
    const ir::ColumnEffects& effects = *intercept_->levels().back();
    const Expr information =
        for_each_intercept(sweep_.precision * products_with_intercept(*intercept_));
    const Expr share = effects.sd->is_literal(HUGE_VAL)
                           ? literal(information, 1)
                           : 1 - 1 / (1 + square(effects.sd) * information);
    const Expr shift = with(share, held_) * for_each_intercept(held_weak_mean_) -
                       with(share, carried_) * for_each_intercept(weak_mean_);
    carried_[effects.variables] = held_.at(effects.variables) + shift;
    fit_ = fit_ + by_row(shift);
  }

  const ir::SweptRegression& sweep_;
  bool is_packed_;
  ir::Axis row_;
  ir::Axis group_;
  const ir::Exprs& position_;
  const ir::SweptColumns* intercept_ = nullptr;
  Carry carry_;
  ir::ExprMap held_;
  ir::ExprMap carried_;
  // Sums over the blocks so far.
  Expr log_density_;
  Expr fit_;
  Expr weak_mean_;  // of each group's rows
  Expr held_weak_mean_;
};

}  // namespace

Carry carry_of(const ir::Program& program, const ir::Exprs& position, const ir::Exprs& terms) {
  return CarryBuilder(program, position).finish(terms);
}

}  // namespace cenote::passes
