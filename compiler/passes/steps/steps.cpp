// A walk whose steps are a spike and slab is Gaussian given a label for each step, and heavy tails
// are normal given a variate for each row. So the plan is a sweep with three kinds of block: the
// variates, the Gaussian effects, and the labels of each walk.

#include <algorithm>
#include <variant>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/sides.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/gaussian/solver.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/sequences/sequences.h"
#include "compiler/passes/sparse/blocks.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "compiler/passes/sparse/sweep_builder.h"
#include "compiler/passes/steps/merge_repeats.h"
#include "compiler/passes/steps/variates.h"
#include "compiler/passes/steps/walk_block.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;

// In multiplications: one block takes all effects below the first, and moves all scales below the
// second.
constexpr double cheap_factor = 1e6;
constexpr double cheap_gradient = 5e4;

bool is_spike_and_slab(const ir::Random& prior, const ir::Side& side) {
  return spike_and_slab_of({{}, {}, prior.axes, prior.value, side.distribution, side.arguments})
      .has_value();
}

std::set<std::string> walks_with_sparse_steps(const ir::Program& program) {
  std::set<std::string> names;
  for (const ir::Random& prior : program.priors) {
    const std::vector<ir::Side> sides = prior.cycle ? sides_of(prior) : std::vector<ir::Side>();
    if (!sides.empty() && !prior.is_imputed && is_spike_and_slab(prior, sides.front()) &&
        (sides.back().distribution->is_scale_mixture || is_spike_and_slab(prior, sides.back()))) {
      names.insert(prior.name);
    }
  }
  return names;
}

class StepPlanner {
 public:
  /// The walks' steps are rows of the program already.
  StepPlanner(ir::Program program, std::set<std::string> sparse_walks)
      : program_(std::move(program)), sparse_walks_(std::move(sparse_walks)) {
    condition_likelihoods();
    find_effects();
    condition_effects();
    find_effects();
    for (LinearLikelihood& rows : latent_.likelihoods) {
      const auto variates = of_likelihoods_.find(rows.position);
      unmerged_.push_back({rows, variates == of_likelihoods_.end() ? nullptr : &variates->second});
      rows = with_repeats_merged(std::move(rows));
    }
  }

  std::variant<ir::Program, Refusal> plan() {
    if (const std::optional<Refusal> refusal = refuse_unless_gaussian()) {
      return *refusal;
    }
    SweepBuilder builder(program_, latent_, all_variates());
    const std::optional<std::vector<ir::SweptBlock>> of_walks = blocks_of_walks(builder);
    if (!of_walks) {
      return Refusal{
          "needs each step to be about one earlier level, and each row to read one level"};
    }
    add_blocks_of_variates(builder);
    if (!add_blocks_of_effects(builder)) {
      return Refusal{"has effects beside it whose blocks would cost too much"};
    }
    for (const ir::SweptBlock& block : *of_walks) {
      builder.add_block(block);
    }
    return builder.finish();
  }

 private:
  void condition_likelihoods() {
    for (std::size_t i = 0; i < program_.likelihoods.size(); ++i) {
      ir::Random& statement = program_.likelihoods[i];
      std::optional<GaussianLikelihood> gaussian = as_gaussian(statement);
      if (Variates::are_needed_by(statement)) {
        const Variates& variates =
            of_likelihoods_.try_emplace(i, program_, statement).first->second;
        statement = variates.normal();
        gaussian = gaussian_given(variates);
      }
      if (gaussian) {
        rows_.push_back({i, *gaussian});
      }
    }
  }

  /// With the variates in its known scale, the rows are summed once in a turn, and not in each
  /// gradient.
  static GaussianLikelihood gaussian_given(const Variates& variates) {
    GaussianLikelihood gaussian = as_gaussian(variates.normal()).value();
    if (const std::optional<Variates::Stretched> parts = variates.stretched()) {
      gaussian.known_scale = parts->stretch;
      gaussian.scale = parts->scale;
    }
    return gaussian;
  }

  void find_effects() {
    latent_ = with_effects_that_fit(program_, find_latent_gaussian(program_, rows_));
  }

  void condition_effects() {
    for (const ir::Random& prior : latent_.effects) {
      if (Variates::are_needed_by(prior)) {
        const ir::Random normal = of_effects_.emplace_back(program_, prior).normal();
        *std::ranges::find(program_.priors, prior.value, &ir::Random::value) = normal;
      }
    }
  }

  ir::ExprSet all_variates() const {
    ir::ExprSet all;
    for (const auto& [position, variates] : of_likelihoods_) {
      all.merge(variates.parameters());
    }
    for (const Variates& variates : of_effects_) {
      all.merge(variates.parameters());
    }
    return all;
  }

  std::optional<Refusal> refuse_unless_gaussian() const {
    const ir::Exprs effects = latent_.values();
    for (const ir::Random& prior : program_.priors) {
      if (prior.distribution == &ir::walk() && std::ranges::count(effects, prior.value) == 0) {
        return Refusal{fmt::format(
            "needs {} to be read only linearly, by normal, lognormal, Student's t, Cauchy or "
            "Laplace likelihoods",
            prior.name)};
      }
    }
    return refuse_many_multipliers(latent_);
  }

  /// The walk that these rows are the sparse steps of, or nothing.
  Expr walk_with_steps(std::size_t likelihood) const {
    const auto walk = std::ranges::find_if(latent_.effects, [&](const ir::Random& prior) {
      return sparse_walks_.contains(prior.name) &&
             program_.likelihoods[likelihood].name == name_of_steps(prior.name);
    });
    return walk == latent_.effects.end() ? Expr() : walk->value;
  }

  std::optional<std::vector<ir::SweptBlock>> blocks_of_walks(const SweepBuilder& builder) const {
    std::vector<ir::SweptBlock> blocks;
    for (const LinearLikelihood& rows : latent_.likelihoods) {
      if (const Expr walk = walk_with_steps(rows.position)) {
        std::optional<ir::SweptBlock> block =
            block_of_walk({latent_, unmerged_, builder.variables(), of_effects_}, walk, rows,
                          of_likelihoods_.at(rows.position));
        if (!block) {
          return std::nullopt;
        }
        blocks.push_back(std::move(*block));
      }
    }
    return blocks;
  }

  /// Thousands of variates would pin a number of degrees of freedom, so it moves with them
  /// integrated out. `normal_term` is the statement's density given them.
  static void add_variates(ir::SweptBlock& block, const Variates& variates,
                           std::size_t normal_term) {
    variates.add_draws(block);
    if (variates.has_sampled_tails()) {
      const ir::Random& written = variates.written();
      block.terms.push_back(total(written.axes, written.log_density()));
      block.replaced_terms.insert(block.replaced_terms.end(), {variates.terms()[0], normal_term});
      block.pinning.insert(block.pinning.end(),
                           {variates.location(), written.argument(ir::Role::Scale)});
    }
  }

  /// The first is there even if it is empty, to move the parameters that no block reads.
  void add_blocks_of_variates(SweepBuilder& builder) const {
    ir::SweptBlock of_rows{.kind = ir::SweptBlock::Kind::VariatesOfRows};
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const auto found = of_likelihoods_.find(rows_[i].position);
      if (found != of_likelihoods_.end() && !walk_with_steps(found->first)) {
        add_variates(of_rows, found->second, builder.term_of_likelihood(i));
      }
    }
    if (!of_rows.terms.empty()) {
      builder.add_block({.kind = of_rows.kind});  // or they would share a dear gradient
    }
    builder.add_block(std::move(of_rows));
    ir::SweptBlock of_effects{.kind = ir::SweptBlock::Kind::VariatesOfEffects};
    for (const Variates& variates : of_effects_) {
      add_variates(of_effects, variates, builder.term_of_prior(variates.written().value));
    }
    if (!of_effects_.empty()) {
      builder.add_block(std::move(of_effects));
    }
  }

  /// A walk's factor is dear to differentiate. So each effect beside it that has a sampled scale
  /// gets a block of its own too, if that is much cheaper. That scale moves there, and the noise.
  bool add_block_of_effects(SweepBuilder& builder, const ir::ExprSet& effects,
                            double most_operations) const {
    constexpr double least_saving = 3;
    const std::optional<double> cost = builder.add_block(effects, most_operations);
    if (!cost) {
      return false;
    }
    std::vector<ir::SweptBlock>& blocks = builder.blocks();
    const std::size_t dear = blocks.size() - 1;
    for (const ir::Random& prior : latent_.effects) {
      const Expr scale = prior.argument(ir::Role::Scale);
      if (effects.contains(prior.value) && scale && builder.may_move(scale) &&
          *cost > cheap_gradient && builder.add_block({prior.value}, *cost / least_saving)) {
        std::ranges::copy(blocks.back().terms, std::back_inserter(blocks[dear].pinning));
      }
    }
    return true;
  }

  /// The smallest come first, so that what all walks have in common is not taken for their steps.
  bool add_blocks_of_effects(SweepBuilder& builder) const {
    const ir::Exprs all = latent_.values();
    if (add_block_of_effects(builder, {all.begin(), all.end()}, cheap_factor)) {
      return true;
    }
    const double most_operations = largest_cost_ratio * cost_of_sampling(latent_);
    std::vector<ir::ExprSet> blocks = split_into_blocks(latent_, most_operations);
    std::ranges::reverse(blocks);
    return !blocks.empty() && std::ranges::all_of(blocks, [&](const ir::ExprSet& effects) {
      return add_block_of_effects(builder, effects, most_operations);
    });
  }

  ir::Program program_;
  std::set<std::string> sparse_walks_;
  std::map<std::size_t, Variates> of_likelihoods_;  // by position
  std::vector<Variates> of_effects_;
  std::vector<LinearLikelihood> rows_;
  LatentGaussian latent_;
  std::vector<SweptEffects::Rows> unmerged_;
};

}  // namespace

ir::Program sweep_steps(ir::Program program, const std::set<std::string>& disabled) {
  const std::set<std::string> sparse = walks_with_sparse_steps(program);
  if (sparse.empty()) {
    return program;
  }
  std::set<std::string> walks = gaussian_walks(program);
  walks.insert(sparse.begin(), sparse.end());
  ir::Program trial = solve_recurrences(
      open_cycles(walks_as_rows(program, walks), {}, !disabled.contains(rewrite::noncentre)));
  if (!disabled.contains(rewrite::log_scale)) {
    trial = take_logarithms(std::move(trial));
  }
  const std::string names = join(std::vector(sparse.begin(), sparse.end()), ", ");
  std::variant<ir::Program, Refusal> planned = StepPlanner(std::move(trial), sparse).plan();
  if (const Refusal* refusal = std::get_if<Refusal>(&planned)) {
    program.notes.push_back(
        {rewrite::steps, false, "a sweep over " + names + " " + refusal->reason});
    return program;
  }
  program = std::get<ir::Program>(std::move(planned));
  program.notes.push_back(
      {rewrite::steps, true,
       "where the steps of " + names + " lie is drawn with the levels integrated out"});
  return program;
}

}  // namespace cenote::passes
