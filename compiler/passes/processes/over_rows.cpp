#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/matrices.h"
#include "compiler/ir/primitive.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/processes/dense_design.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "math/dense_regression.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using math::DenseRegression;

constexpr std::size_t most_dense_rows = 4000;
constexpr std::size_t most_columns_of_an_effect = 2000;

/// Its operands are DenseRegression's inputs, and its last result is memory to work in.
class DensePrimitive : public ir::Primitive {
 public:
  DensePrimitive(DenseRegression::Shape shape, std::vector<ir::Axes> results, ir::Graph& graph)
      : shape_(std::move(shape)), results_(std::move(results)) {
    results_.push_back(memory_axes(graph, shape_.memory_size()));
  }

  std::vector<ir::Axes> result_axes() const override { return results_; }

 protected:
  DenseRegression loaded(const ir::CallFrame& frame) const {
    return {shape_, frame.operands, frame.results[results_.size() - 1]};
  }

  DenseRegression::Shape shape_;
  std::vector<ir::Axes> results_;
};

/// It gives the log density, and its slope by each input.
class DenseMarginal : public DensePrimitive {
 public:
  using DensePrimitive::DensePrimitive;

  std::string name() const override { return "dense_marginal"; }
  void run(const ir::CallFrame& frame) const override {
    DenseRegression regression = loaded(frame);
    *frame.results[0] = regression.log_density();
    regression.find_slopes(frame.results + 1);
  }
  ir::Exprs reverse(const ir::CallNodes& forward, const ir::Exprs& adjoints) const override {
    ir::Exprs slopes;
    for (std::size_t i = 0; i < forward.operands.size(); ++i) {
      slopes.push_back(adjoints[0] * forward.results[1 + i]);
    }
    return slopes;
  }
};

/// Its last operand is the offset. It gives the weights, and each block's effects.
class DenseDraw : public DensePrimitive {
 public:
  using DensePrimitive::DensePrimitive;

  std::string name() const override { return "dense_draw"; }
  bool is_random() const override { return true; }
  void run(const ir::CallFrame& frame) const override {
    loaded(frame).draw(*frame.rng, frame.operands[2 + shape_.blocks.size()], frame.results[0],
                       frame.results + 1);
  }
};

/// Whether each row reads one input of the process, and each of its other subscripts goes by the
/// row or is summed, in all its terms alike.
bool has_plain_terms(const LatentGaussian& latent, const ir::Random& prior) {
  const ir::Axis row = latent.likelihoods[0].gaussian.row;
  const std::vector<const LinearTerm*> terms = latent.terms_with(prior.value);
  return std::ranges::all_of(terms, [&](const LinearTerm* term) {
    ir::Axes summed;
    for (const ir::Axis axis : prior.axes) {
      const ir::IndexMap map = map_onto(term->deviation->maps, axis);
      if (map.source == row) {
        continue;
      }
      if (axis == prior.process.value().input() || map != ir::IndexMap{axis, axis}) {
        return false;
      }
      summed.push_back(axis);
    }
    return summed == term->inner && summed == terms[0]->inner;
  });
}

class DenseModel {
 public:
  explicit DenseModel(LatentGaussian latent)
      : latent_(std::move(latent)),
        likelihood_(latent_.likelihoods[0].gaussian),
        graph_(*likelihood_.mean->graph),
        row_(likelihood_.row),
        other_(graph_.add_axis("row_2", row_.extent, ir::Axis::Rank::Inner)),
        design_(latent_, [](const ir::Random& prior) { return !prior.process; }) {}

  ir::Program apply(ir::Program program) {
    const Expr position = positions_along(graph_, row_);
    Expr covariance = equal(position, of_other_row(position)) * square(design_.noise);
    for (const ir::Random& prior : latent_.effects) {
      if (prior.process) {
        covariance = covariance + covariance_from(prior);
        remove_prior(program, prior.value, {});
      }
    }
    inputs_ = {broadcast(design_.residual, {row_}), broadcast(covariance, {row_, other_})};
    std::ranges::transform(design_.blocks, std::back_inserter(inputs_),
                           &DenseDesign::Block::columns);
    design_.remove_priors(program);
    remove_likelihoods(program, latent_);
    program.terms.push_back(log_marginal() + sum({row_}, likelihood_.log_jacobian));
    return substitute(std::move(program), draws());
  }

 private:
  Expr of_other_row(Expr by_row) const { return gather(by_row, {{row_, other_}}); }

  Expr covariance_from(const ir::Random& prior) const {
    Expr covariance = graph_.literal(0);
    for (const LinearTerm* first : latent_.terms_with(prior.value)) {
      for (const LinearTerm* second : latent_.terms_with(prior.value)) {
        covariance = covariance + covariance_between(prior, *first, *second);
      }
    }
    return covariance;
  }

  Expr covariance_between(const ir::Random& prior, const LinearTerm& first,
                          const LinearTerm& second) const {
    const ir::Random::Process& process = prior.process.value();
    ir::IndexMaps maps = first.deviation->maps;
    maps.push_back(
        {process.other, other_, map_onto(second.deviation->maps, process.input()).table});
    Expr covariance = gather(prior.argument(ir::Role::Correlation), maps);
    for (const ir::Axis axis : prior.axes - first.inner - ir::Axes{process.input()}) {
      const Expr level = positions_along(graph_, axis);
      covariance = covariance * equal(gather(level, first.deviation->maps),
                                      of_other_row(gather(level, second.deviation->maps)));
    }
    return sum(first.inner,
               covariance * (multiplier_of(first) * of_other_row(multiplier_of(second))));
  }

  Expr log_marginal() const {
    std::vector<ir::Axes> results(1);
    for (const Expr input : inputs_) {
      results.push_back(input->axes);
    }
    return call(std::make_shared<DenseMarginal>(design_.shape, results, graph_), inputs_)[0];
  }

  /// A process is a draw from its prior, corrected by what that and a draw of the noise leave of
  /// the response (Matheron's rule).
  ir::ExprMap draws() const {
    ir::ExprMap values;
    Expr offset = design_.noise * standard_normals(graph_, {row_});
    for (const ir::Random& prior : latent_.effects) {
      if (!prior.process) {
        continue;
      }
      const Expr drawn = values[prior.value] =
          times_vector(cholesky(prior.argument(ir::Role::Correlation), *prior.process),
                       standard_normals(graph_, prior.axes), *prior.process);
      for (const LinearTerm* term : latent_.terms_with(prior.value)) {
        offset =
            offset + sum(term->inner, multiplier_of(*term) * gather(drawn, term->deviation->maps));
      }
    }
    std::vector<ir::Axes> axes{{row_}};
    for (const DenseDesign::Block& block : design_.blocks) {
      axes.push_back(block.prior.axes);
    }
    ir::Exprs operands = inputs_;
    operands.push_back(broadcast(offset, {row_}));
    const ir::Exprs results =
        call(std::make_shared<DenseDraw>(design_.shape, axes, graph_), operands);
    for (auto& [process, value] : values) {
      value = value + correction_of(latent_.prior_of(process), results[0]);
    }
    values.merge(design_.values_from(std::span(results).subspan(1)));
    return values;
  }

  Expr correction_of(const ir::Random& prior, Expr weights) const {
    Expr by_input = graph_.literal(0);
    for (const LinearTerm* term : latent_.terms_with(prior.value)) {
      by_input = by_input + scatter_onto(prior.axes, multiplier_of(*term) * weights,
                                         term->inner | ir::Axes{row_}, term->deviation->maps);
    }
    return times_vector(prior.argument(ir::Role::Correlation), by_input, prior.process.value());
  }

  LatentGaussian latent_;
  GaussianLikelihood likelihood_;
  ir::Graph& graph_;
  ir::Axis row_;
  ir::Axis other_;  // the rows again
  DenseDesign design_;
  ir::Exprs inputs_;
};

LatentGaussian with_effects_that_are_dense(const ir::Program& program, LatentGaussian latent) {
  for (std::size_t count = 0; count != latent.effects.size();) {
    count = latent.effects.size();
    latent = with_effects_that_fit(program, without(program, latent, [&](Expr effect) {
                                     const ir::Random& prior = latent.prior_of(effect);
                                     return prior.process ? !has_plain_terms(latent, prior)
                                                          : prior.distribution->is_joint() ||
                                                                size_of(prior.axes) >
                                                                    most_columns_of_an_effect;
                                   }));
  }
  return latent;
}

}  // namespace

Answer solve_by_covariance(const ir::Program& program, const LatentGaussian& valid,
                           const std::set<std::string>& /*disabled*/) {
  // With so many times more rows than effects, a factor over the effects is cheaper.
  constexpr double most_rows_an_effect = 3;
  constexpr double few_rows = 30;
  const LatentGaussian latent = with_effects_that_are_dense(program, valid);
  if (!latent.has_process()) {
    return Refusal{
        "has no process that enters its mean linearly, at one input a row, and nothing else"};
  }
  const std::size_t count = latent.likelihoods[0].gaussian.row.extent;
  const auto rows = static_cast<double>(count);
  double effects = 0;
  for (const ir::Random& prior : latent.effects) {
    effects += size_of(prior.axes);
  }
  if (count > most_dense_rows || rows > std::max(few_rows, most_rows_an_effect * effects)) {
    return Refusal{
        fmt::format("has {} distinct rows, whose covariance would cost too much", count)};
  }
  return Offer{latent.values(),
               rows * rows * rows,
               {{rewrite::dense, true,
                 fmt::format("one dense Cholesky factor takes the covariance of {}",
                             counted(count, "distinct row"))}},
               [latent](ir::Program given) { return DenseModel(latent).apply(std::move(given)); }};
}

}  // namespace cenote::passes
