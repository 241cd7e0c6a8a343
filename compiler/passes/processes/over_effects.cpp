#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/matrices.h"
#include "compiler/ir/primitive.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/row_groups.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "math/dense_whitening.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using math::DenseWhitening;

/// Its operands are the adjoints of WhitenEffects' results, of which the last is its memory
/// instead.
class SlopesOfWhitening : public ir::Primitive {
 public:
  SlopesOfWhitening(DenseWhitening::Shape shape, const ir::Exprs& inputs)
      : shape_(std::move(shape)) {
    for (const Expr input : inputs) {
      results_.push_back(input->axes);
    }
    results_.push_back(memory_axes(*inputs[0]->graph, DenseWhitening::scratch_size(shape_)));
  }

  std::string name() const override { return "slopes_of_dense_whitening"; }
  std::vector<ir::Axes> result_axes() const override { return results_; }
  void run(const ir::CallFrame& frame) const override {
    DenseWhitening::reverse(shape_, frame.operands, frame.operands[1 + shape_.blocks.size()],
                            frame.results, frame.results[results_.size() - 1]);
  }

 private:
  DenseWhitening::Shape shape_;
  std::vector<ir::Axes> results_;
};

/// It gives the log Jacobian, each block's coefficients, and the memory that its reverse reads.
class WhitenEffects : public ir::Primitive {
 public:
  explicit WhitenEffects(const DenseDesign& design) : shape_(design.shape), results_(1) {
    for (const DenseDesign::Block& block : design.blocks) {
      results_.push_back(block.prior.axes);
    }
    results_.push_back(memory_axes(*design.noise->graph, DenseWhitening::memory_size(shape_)));
  }

  std::string name() const override { return "dense_whitening"; }
  std::vector<ir::Axes> result_axes() const override { return results_; }
  void run(const ir::CallFrame& frame) const override {
    *frame.results[0] = DenseWhitening::forward(shape_, frame.operands, frame.results + 1,
                                                frame.results[results_.size() - 1]);
  }

  ir::Exprs reverse(const ir::CallNodes& forward, const ir::Exprs& adjoints) const override {
    ir::Exprs operands = forward.results;
    for (std::size_t i = 0; i + 1 < operands.size(); ++i) {
      operands[i] = broadcast(adjoints[i], results_[i]);
    }
    return call(std::make_shared<SlopesOfWhitening>(shape_, forward.operands), operands);
  }

 private:
  DenseWhitening::Shape shape_;
  std::vector<ir::Axes> results_;
};

struct Whitened {
  ir::ExprMap values;
  Expr log_prior;  // of the coefficients, with the Jacobian
};

Whitened whitened_by(const DenseDesign& design, const ir::Exprs& variates) {
  const ir::Axes row{design.blocks[0].columns->axes[0]};
  ir::Exprs operands{broadcast(design.residual / design.noise, row)};
  for (const DenseDesign::Block& block : design.blocks) {
    operands.push_back(broadcast(block.columns * (1 / design.noise), block.columns->axes));
  }
  for (std::size_t i = 0; i < variates.size(); ++i) {
    operands.push_back(broadcast(variates[i], design.blocks[i].prior.axes));
  }
  const ir::Exprs results = call(std::make_shared<WhitenEffects>(design), operands);
  Expr log_prior = results[0];
  for (std::size_t i = 0; i < variates.size(); ++i) {
    if (!design.shape.blocks[i].is_flat) {
      log_prior = log_prior + total(design.blocks[i].prior.axes, unit_normal(results[1 + i]));
    }
  }
  return {design.values_from(std::span(results).subspan(1)), log_prior};
}

/// The density is Gaussian in the variates, so its integral is its peak over that of theirs.
ir::Program integrate_densely(ir::Program program, const LatentGaussian& latent) {
  const DenseDesign design(latent, [](const ir::Random&) { return true; });
  const ir::Random& likelihood = program.likelihoods[latent.likelihoods[0].position];
  const Expr zero = program.graph->literal(0);
  const auto [modes, log_prior] = whitened_by(design, ir::Exprs(design.blocks.size(), zero));
  program.terms.push_back(
      ir::substitute({total(likelihood.axes, likelihood.log_density())}, modes)[0] + log_prior -
      static_cast<double>(design.shape.width()) * unit_normal(zero));
  remove_likelihoods(program, latent);
  design.remove_priors(program);
  ir::Exprs variates;
  for (const DenseDesign::Block& block : design.blocks) {
    variates.push_back(standard_normals(*program.graph, block.prior.axes));
  }
  return substitute(std::move(program), whitened_by(design, variates).values);
}

bool has_noise_by_row(const GaussianLikelihood& likelihood) {
  const std::optional<RowKeys> keys = row_keys({likelihood.scale}, likelihood.row);
  return !keys || !keys->columns.empty();
}

}  // namespace

double cost_of_dense_factor(const LatentGaussian& latent) {
  constexpr double most_cells = 2e7;
  constexpr double overhead = 1e4;
  const auto is_joint = [](const ir::Random& prior) { return prior.distribution->is_joint(); };
  double width = 0;
  for (const ir::Random& prior : latent.effects) {
    width += size_of(prior.axes);
  }
  const double cells = (latent.likelihoods[0].gaussian.row.extent + width) * width;
  const bool is_possible = latent.likelihoods.size() == 1 && cells <= most_cells &&
                           std::ranges::none_of(latent.effects, is_joint);
  // BLAS multiplies several times as fast.
  return is_possible ? overhead + cells * (10 + width / 2) : HUGE_VAL;
}

Answer solve_densely(const ir::Program& program, const LatentGaussian& valid,
                     const std::set<std::string>& /*disabled*/) {
  const LatentGaussian latent = with_effects_that_fit(program, valid);
  const bool is_of_a_basis = !latent.has_levels() && latent.has_funnel() &&
                             has_noise_by_row(latent.likelihoods[0].gaussian);
  if (!latent.has_process() && !is_of_a_basis) {
    return Refusal{
        "has no process left, and no pooled effects that all rows share under noise that differs "
        "in each"};
  }
  const double cost = cost_of_dense_factor(latent);
  if (cost > largest_cost_ratio * cost_of_sampling(latent)) {
    return Refusal{"has effects whose dense factor would cost too much"};
  }
  return Offer{latent.values(),
               cost,
               {{rewrite::dense, true, "one dense Cholesky factor takes all effects at once"}},
               [latent](ir::Program given) { return integrate_densely(std::move(given), latent); }};
}

ir::Program whiten_densely(ir::Program program, const DenseDesign& design,
                           const ir::Exprs& variates) {
  const auto [values, log_prior] = whitened_by(design, variates);
  program.terms.push_back(log_prior);
  return substitute(std::move(program), values);
}

}  // namespace cenote::passes
