#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/primitives.h"
#include "compiler/passes/gaussian/regression_form.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/pieces.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using Kind = RegressionInput::Kind;

const double log_root_two_pi = 0.5 * std::log(2 * std::numbers::pi);

class Application {
 public:
  Application(ir::Program& program, const RegressionForm& form)
      : program_(program),
        form_(form),
        likelihood_(form.likelihood),
        groups_(form.groups),
        shape_(std::make_shared<math::RegressionShape>(groups_.groups_by_row(),
                                                       groups_.axis().extent, form.columns())) {}

  /// Returns what stands for each effect that was integrated out.
  ir::ExprMap run() {
    shape_->has_local = form_.has_local();
    shape_->has_offset = static_cast<bool>(form_.offset);
    ir::Exprs columns{weighted(likelihood_.response - form_.known_offset, {})};
    for (const ColumnBlock& block : form_.blocks) {
      columns.push_back(weighted(block.design, block.inner));
      if (const Expr mean = known_and_sampled_mean(program_, form_, block); !mean->is_literal(0)) {
        add_input(Kind::Mean, mean, block.inner);
      }
      if (block.local) {
        add_local(*block.local);
      }
      if (block.shared) {
        add_shared(*block.shared);
      }
      next_column_ += size_of(block.inner);
    }
    add_noise();
    if (form_.offset) {
      inputs_.push_back({Kind::Offset, weighted(form_.offset, {})});
    }

    const RegressionCall call{shape_, groups_.axis(), fold_columns(shape_, columns, flat_),
                              inputs_};
    program_.terms.push_back(regression_log_density(call));
    const std::vector<DrawnEffects> draws = regression_draws(call);
    ir::ExprMap recovered;
    for (const Integrated& effect : integrated_) {
      recovered[effect.term.effect()] = value_of(effect, draws[effect.input]);
    }
    return recovered;
  }

 private:
  struct Integrated {
    LinearTerm term;
    Expr location;
    std::size_t input;
  };

  Expr weighted(Expr values, const ir::Axes& inner) const {
    return broadcast(values / likelihood_.known_scale, inner | ir::Axes{likelihood_.row});
  }

  void add_input(Kind kind, Expr value, const ir::Axes& inner) {
    inputs_.push_back({kind, broadcast(value, value->axes | inner), next_column_, inner});
  }

  const ir::Random& prior_of(const LinearTerm& term) const {
    return *std::ranges::find(program_.priors, term.effect(), &ir::Random::value);
  }

  /// Puts the mixing parameter, if any, in the prior's place. Returns the normal's scale.
  Expr take_prior(const LinearTerm& term) {
    const auto prior = std::ranges::find(program_.priors, term.effect(), &ir::Random::value);
    const ScaleMixture mixture = as_scale_mixture(*prior);
    integrated_.push_back({term, location_of(*prior), inputs_.size()});
    if (mixture.mixing) {
      *prior = *mixture.mixing;
    } else {
      program_.priors.erase(prior);
    }
    return mixture.scale;
  }

  void add_local(const LinearTerm& term) {
    const Expr scale = gather(take_prior(term), term.deviation->maps);
    add_input(Kind::Scale, groups_.per_group(term.factor * scale), term.inner);
  }

  void add_shared(const LinearTerm& term) {
    const ir::Random& prior = prior_of(term);
    for (std::size_t j = 0; j < size_of(term.inner); ++j) {
      shape_->shared_columns.push_back(next_column_ + j);
    }
    add_flat_columns(flat_, prior, next_column_);
    const Expr scale = take_prior(term);
    const Expr log_factor = log(term.factor);
    add_input(Kind::Precision, scale ? 1 / square(term.factor * scale) : literal(log_factor, 0),
              term.inner);
    program_.terms.push_back(
        total(term.inner, scale ? -log(scale) - log_factor : log_root_two_pi - log_factor));
  }

  void add_noise() {
    const Expr scale = groups_.per_group(likelihood_.scale);
    add_input(Kind::InverseScale, 1 / scale, {});
    std::vector<double> counts;
    for (const auto& rows : shape_->rows_of_group) {
      counts.push_back(static_cast<double>(rows.size()));
    }
    program_.terms.push_back(total(
        {groups_.axis()}, -program_.graph->data("rows", {groups_.axis()}, counts) * log(scale)));
    program_.terms.push_back(
        total({likelihood_.row},
              likelihood_.log_jacobian - log(likelihood_.known_scale) - log_root_two_pi));
  }

  /// Location plus deviation. Where those cancel, their column's whole coefficient still has the
  /// digits; it is this effect if it agrees with the sum to within the sum's rounding.
  Expr value_of(const Integrated& effect, const DrawnEffects& draw) const {
    constexpr double cancelled = 1e-2;
    constexpr double rounding = 1e-14;
    const Expr sum = effect.location + on_own_axes(effect.term, draw.deviation);
    if (effect.location->is_literal(0)) {
      return sum;
    }
    const Expr whole = on_own_axes(effect.term, draw.total);
    const Expr doubt = (1 / cancelled) * abs(sum) + (1 / rounding) * abs(whole - sum);
    return select(less(doubt, abs(effect.location)), whole, sum);
  }

  /// From the kernel's draw of factor * effect, by group, to the effect.
  Expr on_own_axes(const LinearTerm& term, Expr draw) const {
    if (term.deviation->op != ir::Op::Gather) {
      return sum(draw->axes - term.inner, draw) / term.factor;  // drops the axis of a single group
    }
    const RowGroups levels = groups_of_factor(*program_.graph, term.deviation->maps[0]);
    return levels.per_group(gather(draw, {groups_.group_of_row}) / term.factor);
  }

  ir::Program& program_;
  const RegressionForm& form_;
  const GaussianLikelihood& likelihood_;
  const RowGroups& groups_;
  std::shared_ptr<math::RegressionShape> shape_;
  std::vector<RegressionInput> inputs_;
  std::vector<Integrated> integrated_;
  std::vector<FlatColumn> flat_;
  std::size_t next_column_ = 1;
};

}  // namespace

ir::Program apply(ir::Program program, std::size_t likelihood, const RegressionForm& form) {
  program.likelihoods.erase(program.likelihoods.begin() + static_cast<std::ptrdiff_t>(likelihood));
  const ir::ExprMap recovered = Application(program, form).run();
  return substitute(std::move(program), recovered);
}

}  // namespace cenote::passes
