#include "compiler/passes/sparse/sparse_model.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/row_groups.h"
#include "compiler/passes/sparse/primitives.h"
#include "compiler/passes/sparse/response_sums.h"

namespace cenote::passes {
namespace {

using ir::Axes;
using ir::Axis;
using ir::Expr;
using math::sparse::LinearModel;
using math::sparse::Lookup;

const double half_log_two_pi = 0.5 * std::log(2 * std::numbers::pi);

Expr array_under(Expr read) { return read->op == ir::Op::Gather ? read->operands[0] : read; }

Indices plus(Indices indices, std::int32_t first) {
  for (std::int32_t& index : indices) {
    index += first;
  }
  return indices;
}

/// Which element of its array `read` is, in each row and at each point of `inner`. The elements are
/// numbered from `first`.
Lookup lookup_of(Expr read, Axis row, const Axes& inner, std::int32_t first) {
  const Axes& array = array_under(read)->axes;
  const ir::IndexMaps maps = read->op == ir::Op::Gather ? read->maps : ir::IndexMaps();
  return {has(read->axes, row) ? elements_read(array, maps, {row}) : Indices(),
          plus(elements_read(array, maps, inner), first)};
}

/// Gauss and Jordan's inversion, for a matrix that is positive definite.
Expr inverse_of(Expr matrix) {
  const Axis down = matrix->axes[0];
  const Axis across = matrix->axes[1];
  for (std::size_t i = 0; i < down.extent; ++i) {
    const Expr column = at(matrix, across, i);
    matrix = matrix - (column - indicator(*matrix->graph, down, i)) / at(column, down, i) *
                          (at(matrix, down, i) + indicator(*matrix->graph, across, i));
  }
  return matrix;
}

/// Whether its columns are known, and the same for all rows of the only likelihood.
bool may_be_flat(const LatentGaussian& latent, Expr effect) {
  const std::vector<const LinearTerm*> terms = latent.terms_with(effect);
  return latent.likelihoods.size() == 1 && terms.size() == 1 && terms[0]->deviation == effect &&
         terms[0]->inner == effect->axes && terms[0]->factor->is_literal(1);
}

class SparseModelBuilder {
 public:
  SparseModelBuilder(const LatentGaussian& latent, const ir::ExprMap& present)
      : latent_(latent), is_swept_(!present.empty()), shifts_(present) {
    for (const ir::Random& prior : latent.effects) {
      first_variable_[prior.value] = structure().response();
      structure().variables += size_of(prior.axes);
    }
  }

  SparseModel run() {
    for (const LinearLikelihood& likelihood : latent_.likelihoods) {
      add_rows(likelihood);
    }
    for (const ir::Random& prior : latent_.effects) {
      add_prior(prior);
    }
    return std::move(model_);
  }

 private:
  LinearModel& structure() { return model_.structure; }

  /// The number of the array's first element among the inputs.
  std::int32_t input(Expr array) {
    if (array->is_literal(1)) {
      return 0;
    }
    const auto [entry, is_new] = first_input_.try_emplace(array, structure().inputs);
    if (is_new) {
      model_.inputs.push_back(broadcast(array, array->axes));
      structure().inputs += size_of(array->axes);
    }
    return entry->second;
  }

  /// `value` as a gather from an array with one element for all rows that are alike in it.
  static Expr by_groups_of_rows(Expr value, Axis row) {
    const std::optional<RowKeys> keys =
        has(value->axes, row) ? row_keys({value}, row) : std::nullopt;
    if (!keys) {
      return value;
    }
    const RowGroups groups = groups_of_keys(*value->graph, row, *keys);
    return gather(groups.per_group(value), {groups.group_of_row});
  }

  Lookup input_lookup(Expr read, Axis row, const Axes& inner) {
    return lookup_of(read, row, inner, input(array_under(read)));
  }

  void add_rows(const LinearLikelihood& likelihood) {
    const GaussianLikelihood& gaussian = likelihood.gaussian;
    const Axis row = gaussian.row;
    structure().rows.push_back({row.extent, add_noise(gaussian)});
    fixed_.clear();
    changing_.clear();
    Expr response = gaussian.response;
    for (const LinearTerm& term : likelihood.terms) {
      if (term.deviation) {
        add_term(term, gaussian);
      } else if (term.factor->varies()) {
        add_term({-term.design, term.factor, {}, term.inner}, gaussian);
      } else {
        response = response - sum(term.inner, term.design * term.factor);
      }
    }
    if (!is_swept_) {
      response = less_its_mean(less_pinned_effects(response, likelihood), likelihood);
    }
    add_term({response, literal(response, 1)}, gaussian);
    add_response_sums(model_, row, fixed_, changing_);
  }

  /// Returns the rows' weights.
  Lookup add_noise(const GaussianLikelihood& gaussian) {
    const Axis row = gaussian.row;
    const Expr read = by_groups_of_rows(gaussian.scale, row);
    const Expr scales = array_under(read);
    Lookup weight = lookup_of(read, row, {}, input(1 / square(scales)));
    std::vector<double> counts(size_of(scales->axes));
    const Lookup scale_of_row = lookup_of(read, row, {}, 0);
    for (std::size_t i = 0; i < row.extent; ++i) {
      ++counts[scale_of_row.at(i)];
    }
    const Expr rows = scales->graph->data("rows", scales->axes, counts);
    model_.log_normalisers.push_back(total(scales->axes, -rows * log(scales)));
    model_.log_normalisers.push_back(
        total({row}, gaussian.log_jacobian - log(gaussian.known_scale) - half_log_two_pi));
    return weight;
  }

  /// A term without a deviation belongs to the response.
  void add_term(const LinearTerm& term, const GaussianLikelihood& gaussian) {
    const Axis row = gaussian.row;
    const DesignTerm own{
        {term.deviation ? lookup_of(term.deviation, row, term.inner, first_variable_[term.effect()])
                        : Lookup{{}, Indices(size_of(term.inner), structure().response())},
         input_lookup(by_groups_of_rows(term.factor, row), row, term.inner)},
        term.design / gaussian.known_scale,
        term.inner};
    if (is_swept_ && term.design->varies()) {
      changing_.push_back(own);
      return;
    }
    if (term.deviation) {
      add_flat_columns(model_.flat, latent_.prior_of(term.effect()), columns_);
    }
    fixed_.push_back(own);
    structure().rows.back().terms.push_back(own.indices);
    model_.data_of_rows.push_back(broadcast(own.design, term.inner | Axes{row}));
    columns_ += size_of(term.inner);
  }

  bool has_known_prior_and_one_term(const LinearTerm& term) const {
    return term.deviation && term.factor->is_literal(1) &&
           latent_.terms_with(term.effect()).size() == 1 &&
           std::ranges::none_of(latent_.prior_of(term.effect()).arguments,
                                [](Expr argument) { return argument->varies(); });
  }

  /// A prior such as normal(5, 1e-15) pins its effect, and its square would cancel in all 32
  /// digits. Such an effect is measured from its location.
  Expr less_pinned_effects(Expr response, const LinearLikelihood& likelihood) {
    constexpr double most_sds_from_zero = 1e10;
    for (const LinearTerm& term : likelihood.terms) {
      if (!has_known_prior_and_one_term(term)) {
        continue;
      }
      const ir::Random& prior = latent_.prior_of(term.effect());
      if (const Expr location = location_of(prior); !location->is_literal(0)) {
        const Expr is_pinned =
            less(most_sds_from_zero * prior.argument(ir::Role::Scale), abs(location));
        const Expr shift = shifts_[prior.value] = zero_where_zero(is_pinned, location);
        response = response - sum(term.inner, term.design * gather(shift, term.deviation->maps));
      }
    }
    return response;
  }

  /// A response far from 0, such as a log time, would cost the factor digits, and so speed. An
  /// intercept whose prior is known and wide enough is therefore measured from the response's mean.
  Expr less_its_mean(Expr response, const LinearLikelihood& likelihood) {
    constexpr double most_prior_sds = 1000;
    const Axis row = likelihood.gaussian.row;
    const auto intercept = std::ranges::find_if(likelihood.terms, [&](const LinearTerm& term) {
      return has_known_prior_and_one_term(term) && term.design->is_literal(1) && term.inner.empty();
    });
    if (intercept == likelihood.terms.end()) {
      return response;
    }
    const ir::Random& prior = latent_.prior_of(intercept->effect());
    const Expr weight = 1 / square(likelihood.gaussian.known_scale);
    Expr shift = sum({row}, weight * response) / sum({row}, weight);
    const Expr pinned = shifts_.contains(prior.value) ? shifts_[prior.value] : literal(shift, 0);
    if (const Expr scale = prior.argument(ir::Role::Scale)) {
      const Expr is_within_reach = less(abs(shift - location_of(prior)), most_prior_sds * scale);
      shift = zero_where_zero(is_within_reach * equal(pinned, literal(shift, 0)), shift);
    }
    shifts_[prior.value] = pinned + shift;
    return response - gather(shift, intercept->deviation->maps);
  }

  void add_prior(const ir::Random& prior) {
    const Expr zero = literal(prior.value, 0);
    const SparseModel::Effect& effect = model_.effects.emplace_back(
        prior, shifts_.contains(prior.value) ? shifts_[prior.value] : zero);
    const Expr mean = effect.mean;
    if (!effect.scale) {
      model_.log_normalisers.push_back(total(prior.axes, literal(zero, half_log_two_pi)));
      return;
    }

    // The elements of one block come last.
    const Axes blocks = prior.axes - prior.draw_axes;
    std::vector<Axis> order = blocks;
    order.insert(order.end(), prior.draw_axes.begin(), prior.draw_axes.end());

    if (!mean->is_literal(0)) {
      model_.data_of_rest.push_back(laid_out(mean, order));
    }
    const Expr correlation = prior.argument(ir::Role::Correlation);
    structure().priors.push_back(
        {size_of(prior.draw_axes),
         plus(elements_read(prior.axes, {}, order), first_variable_[prior.value]),
         correlation ? add_correlated_precision(effect.scale, correlation, blocks)
                     : add_precision(effect.scale, blocks),
         !mean->is_literal(0)});
  }

  /// Both return, for each block, where its precision begins among the inputs.
  Indices add_precision(Expr scale, const Axes& blocks) {
    model_.log_normalisers.push_back(total(blocks, -log(scale)));
    return plus(elements_read(scale->axes, {}, blocks), input(1 / square(scale)));
  }

  Indices add_correlated_precision(Expr scale, Expr correlation, const Axes& blocks) {
    const Axis down = correlation->axes[0];
    const Axis across = correlation->axes[1];
    const Axes differing = scale->axes - Axes{down};
    std::vector<Axis> order = differing;
    order.insert(order.end(), {down, across});
    const Expr precision =
        laid_out(inverse_of(correlation) / (scale * gather(scale, {{down, across}})), order);
    // The determinant must be that of the very numbers that are factored. If the correlation is
    // near 1, their rounding would otherwise make peaks in the density.
    model_.log_normalisers.push_back(0.5 * size_of(blocks - differing) *
                                     sum_of_log_determinants(precision));
    Indices firsts = elements_read(differing, {}, blocks);
    for (std::int32_t& first : firsts) {
      first *= static_cast<std::int32_t>(down.extent * across.extent);
    }
    return plus(firsts, input(precision));
  }

  const LatentGaussian& latent_;
  bool is_swept_;
  ir::ExprMap shifts_;  // from which the effects are measured
  SparseModel model_;
  std::unordered_map<Expr, std::int32_t> first_variable_;
  std::unordered_map<Expr, std::int32_t> first_input_;
  // Of the last likelihood.
  std::vector<DesignTerm> fixed_;
  std::vector<DesignTerm> changing_;

  std::size_t columns_ = 0;  // of all likelihoods so far
};

}  // namespace

SparseModel sparse_model_of(const LatentGaussian& latent) {
  return SparseModelBuilder(latent, {}).run();
}

SparseModel sparse_model_of_steps(const LatentGaussian& latent, const ir::ExprMap& present) {
  return SparseModelBuilder(latent, present).run();
}

/// A location that is sampled is among the terms already, so the variables' mean leaves it out.
SparseModel::Effect::Effect(const ir::Random& statement, Expr shift) : prior(statement) {
  const Expr location = location_of(statement);
  const Expr zero = literal(location, 0);
  origin = (location->varies() ? location : zero) + shift;
  mean = (location->varies() ? zero : location) - shift;
  ScaleMixture mixture = as_scale_mixture(statement);
  scale = mixture.scale;
  mixing = std::move(mixture.mixing);
}

Expr SparseModel::Effect::log_prior(Expr variables) const {
  if (!scale) {
    return literal(variables, 0);
  }
  if (!prior.distribution->is_joint()) {
    return total(prior.axes, unit_normal((variables - mean) / scale) - log(scale));
  }
  ir::Random joint = prior;
  joint.arguments[joint.distribution->position_of(ir::Role::Location).value()] = mean;
  const ir::SplitPrior split = joint.distribution->split(joint, false);
  Expr log_density = literal(variables, 0);
  ir::ExprMap values;
  for (std::size_t i = 0; i < split.priors.size(); ++i) {
    log_density = log_density + total(split.priors[i].axes, split.priors[i].log_density());
    values[split.priors[i].value] = at(variables, joint.draw_axes[0], i);
  }
  return ir::substitute({log_density}, values)[0];
}

void remove_prior(ir::Program& program, Expr effect, const std::optional<ir::Random>& mixing) {
  const auto place = std::ranges::find(program.priors, effect, &ir::Random::value);
  if (mixing) {
    *place = *mixing;
  } else {
    program.priors.erase(place);
  }
}

LatentGaussian with_effects_that_fit(const ir::Program& program, LatentGaussian latent) {
  for (std::size_t count = 0; count != latent.effects.size();) {
    count = latent.effects.size();
    latent = without(program, latent, [&](Expr effect) {
      return latent.terms_with(effect).empty() ||
             (!latent.prior_of(effect).distribution->is_proper() && !may_be_flat(latent, effect));
    });
  }
  return latent;
}

double cost_of_sampling(const LatentGaussian& latent) {
  double operations = 0;
  for (const LinearLikelihood& likelihood : latent.likelihoods) {
    for (const LinearTerm& term : likelihood.terms) {
      operations += 2.0 * likelihood.gaussian.row.extent * size_of(term.inner);
    }
  }
  for (const ir::Random& prior : latent.effects) {
    operations += operations_a_coordinate * size_of(prior.axes);
    // The factor of its correlations, and that one's derivative.
    operations += prior.process ? 0.5 * std::pow(prior.process->input().extent, 3) : 0;
  }
  return operations;
}

}  // namespace cenote::passes
