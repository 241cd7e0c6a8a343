#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/matrices.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/processes/primitives.h"
#include "compiler/passes/processes/processes.h"
#include "compiler/passes/processes/read_process.h"
#include "compiler/passes/sparse/sparse_model.h"
#include "support/text.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using math::process::Layout;

constexpr std::size_t most_columns_of_an_effect = 2000;

/// Under variational inference, a table with more distinct rows is long, and is approximated.
constexpr std::size_t most_exact_rows = 3000;
constexpr std::size_t rows_a_part = 1000;

/// The draws that share one factor. That of a long table is dearer, and its scales vary less.
constexpr std::size_t draws_a_batch = 32;
constexpr std::size_t draws_a_batch_if_long = 128;

/// Of the effects that stand for the processes of a long table. Its rows cost the square of those
/// that each reads, and its factor the cube of all.
constexpr double work_of_all_rows = 1.4e11;
constexpr double fewest_effects_a_row = 900;
constexpr double most_points_a_function = 1000;
constexpr std::size_t most_inducing_effects = 5000;

class ProcessModel {
 public:
  ProcessModel(LatentGaussian latent, bool is_long)
      : latent_(std::move(latent)),
        likelihood_(latent_.likelihoods[0].gaussian),
        graph_(*likelihood_.mean->graph),
        rows_(likelihood_.row.extent),
        is_long_(is_long),
        design_(latent_, [](const ir::Random& prior) { return !prior.process; }),
        operands_{broadcast(design_.residual, {likelihood_.row}),
                  broadcast(design_.noise, {likelihood_.row})} {
    std::iota(rows_.begin(), rows_.end(), 0);
    std::ranges::transform(design_.blocks, std::back_inserter(operands_),
                           &DenseDesign::Block::columns);
    for (const ir::Random& prior : latent_.effects) {
      if (prior.process) {
        const ReadProcess& read = processes_.emplace_back(latent_, prior);
        operands_.insert(operands_.end(), {read.points(), read.multipliers()});
      }
    }
  }

  ir::Program apply(ir::Program program) {
    for (const ReadProcess& process : processes_) {
      remove_prior(program, process.prior().value, {});
    }
    design_.remove_priors(program);
    remove_likelihoods(program, latent_);
    if (is_long_) {
      choose_inducing_points(program);
    }
    program.terms.push_back(log_marginal(program) +
                            sum({likelihood_.row}, likelihood_.log_jacobian));
    const ir::ExprMap drawn = draws(program);
    return substitute(std::move(program), drawn);
  }

 private:
  Layout layout_of(const Indices& rows) const {
    Layout layout{rows, {rows.size(), design_.shape.blocks}};
    for (const ReadProcess& process : processes_) {
      layout.processes.push_back(process.layout(rows));
    }
    return layout;
  }

  /// The scales of a long table are learned as if random parts of it were independent.
  Expr log_marginal(ir::Program& program) const {
    if (!is_long_) {
      return log_marginal_of_processes({layout_of(rows_)}, operands_, graph_.literal(0));
    }
    Indices shuffled = rows_;
    Rng(0, Rng::Purpose::Splits).shuffle(shuffled);
    const std::size_t count = rows_.size() / rows_a_part;
    std::vector<Layout> parts;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t first = i * rows_.size() / count;
      const std::span own =
          std::span(shuffled).subspan(first, (i + 1) * rows_.size() / count - first);
      std::ranges::sort(own);
      parts.push_back(layout_of({own.begin(), own.end()}));
    }
    ir::Shortcuts& shortcuts = program.shortcuts.value();
    shortcuts.parts = std::max(shortcuts.parts, count);
    shortcuts.part = shortcuts.part ? shortcuts.part : graph_.argument("part", {});
    return log_marginal_of_processes(std::move(parts), operands_, shortcuts.part);
  }

  void choose_inducing_points(ir::Program& program) {
    double functions_a_row = 0;
    for (const ReadProcess& process : processes_) {
      functions_a_row += static_cast<double>(process.functions_a_row());
    }
    const double effects_a_row = std::max(
        std::sqrt(work_of_all_rows / static_cast<double>(rows_.size())), fewest_effects_a_row);
    const double points = std::min(effects_a_row / functions_a_row, most_points_a_function);
    for (ReadProcess& process : processes_) {
      const std::size_t room = most_inducing_effects / processes_.size();
      if (process.functions() > room) {
        throw UserError(
            process.prior().span,
            fmt::format("with over {} distinct rows, {} may have {} independent "
                        "functions at most, and it has {}",
                        most_exact_rows, quote(process.prior().name), room, process.functions()));
      }
      process.keep_inputs(
          std::clamp<std::size_t>(std::lround(points), 1, room / process.functions()));
      save_only_inducing_points(process, program);
    }
  }

  void save_only_inducing_points(const ReadProcess& process, ir::Program& program) const {
    const ir::Random& prior = process.prior();
    const ir::IndexMap first_with = prior.process.value().first_with;
    Indices& elements = program.shortcuts.value().inducing[prior.name];
    for (const std::size_t input : process.kept_inputs()) {
      elements.push_back(static_cast<std::int32_t>(first_with.at(input)));
    }
    std::ranges::sort(elements);
    for (ir::Quantity& quantity : program.saved) {
      if (quantity.name == prior.name) {
        quantity.order[0] = graph_.add_axis("inducing", elements.size(), first_with.target.rank);
        quantity.value = reindex(quantity.value,
                                 graph_.index_map(first_with.target, quantity.order[0], elements));
      } else if (ir::dependents({quantity.value}, {prior.value}).contains(quantity.value)) {
        throw UserError(prior.span,
                        fmt::format("with over {} distinct rows, {} is drawn at only some inputs, "
                                    "so {} cannot be saved; leave that out",
                                    most_exact_rows, quote(prior.name), quote(quantity.name)));
      }
    }
  }

  ir::ExprMap draws(ir::Program& program) const {
    std::vector<ir::Axes> axes;
    std::ranges::transform(design_.blocks, std::back_inserter(axes),
                           [](const DenseDesign::Block& block) { return block.prior.axes; });
    std::ranges::transform(processes_, std::back_inserter(axes), &ReadProcess::axes_of_a_draw);
    const ir::Exprs results = program.shortcuts
                                  ? draws_from_batch(axes, *program.shortcuts)
                                  : draw_processes(layout_of(rows_), false, operands_, axes, {});
    ir::ExprMap values = design_.values_from(results);
    for (std::size_t i = 0; i < processes_.size(); ++i) {
      values[processes_[i].prior().value] =
          processes_[i].values_from(results[design_.blocks.size() + i]);
    }
    return values;
  }

  ir::Exprs draws_from_batch(const std::vector<ir::Axes>& axes, ir::Shortcuts& shortcuts) const {
    if (shortcuts.batches.empty()) {
      shortcuts.draws_a_batch = is_long_ ? draws_a_batch_if_long : draws_a_batch;
    }
    const ir::Axis batch = graph_.add_axis("batch", shortcuts.draws_a_batch, ir::Axis::Rank::Outer);
    ir::Exprs arguments;
    for (const Expr all : draw_processes(layout_of(rows_), is_long_, operands_, axes, {batch})) {
      arguments.push_back(graph_.argument("drawn", all->axes - ir::Axes{batch}));
      shortcuts.batches.push_back({all, arguments.back()});
    }
    return arguments;
  }

  LatentGaussian latent_;
  GaussianLikelihood likelihood_;
  ir::Graph& graph_;
  Indices rows_;
  bool is_long_;
  DenseDesign design_;
  ir::Exprs operands_;
  std::vector<ReadProcess> processes_;
};

LatentGaussian with_effects_that_are_dense(const ir::Program& program, LatentGaussian latent) {
  const auto is_left_out = [&](Expr effect) {
    const ir::Random& prior = latent.prior_of(effect);
    return prior.process
               ? !ReadProcess::is_plain(latent, prior)
               : prior.distribution->is_joint() || size_of(prior.axes) > most_columns_of_an_effect;
  };
  for (std::size_t count = 0; count != latent.effects.size();) {
    count = latent.effects.size();
    latent = with_effects_that_fit(program, without(program, latent, is_left_out));
  }
  return latent;
}

bool has_many_inputs(const ir::Random& prior) {
  return prior.process && prior.process->input().extent > ir::most_inputs_of_a_factor;
}

}  // namespace

Answer solve_by_covariance(const ir::Program& program, const LatentGaussian& valid,
                           const std::set<std::string>& /*disabled*/) {
  // With so many times more rows than effects, a factor over the effects is cheaper.
  constexpr double most_rows_an_effect = 3;
  constexpr double few_rows = 30;
  constexpr double dear_factor_over_effects = 1e8;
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
  const bool suits_rows = rows <= std::max(few_rows, most_rows_an_effect * effects);
  const bool is_long = program.shortcuts && count > most_exact_rows &&
                       rows * effects * effects > dear_factor_over_effects;
  if (!is_long && (count > ir::most_inputs_of_a_factor || !suits_rows ||
                   std::ranges::any_of(latent.effects, has_many_inputs))) {
    return Refusal{
        fmt::format("has {} distinct rows, whose covariance would cost too much", count)};
  }
  const std::string note =
      is_long
          ? fmt::format(
                "the scales are learned from {} distinct rows in {} parts, and the "
                "processes are drawn at inducing points",
                count, count / rows_a_part)
          : "one dense Cholesky factor takes the covariance of " + counted(count, "distinct row");
  return Offer{latent.values(),
               rows * rows * rows,
               {{rewrite::dense, true, note}},
               [latent, is_long](ir::Program given) {
                 return ProcessModel(latent, is_long).apply(std::move(given));
               }};
}

}  // namespace cenote::passes
