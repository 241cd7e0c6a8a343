#include "compiler/passes/processes/processes.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/matrices.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/row_groups.h"

namespace cenote::passes {
namespace {

using ir::Expr;

bool is_whole_process(const ir::Random& prior) {
  return prior.distribution == &ir::process_normal();
}

/// Gives each process a location of 0, a scale of 1, and one element for each distinct input.
ir::Program standardise_processes(ir::Program program) {
  ir::ExprMap replacements;
  for (ir::Random& prior : program.priors) {
    if (!is_whole_process(prior)) {
      continue;
    }
    const ir::IndexMap input_of = prior.process.value().input_of;
    prior.axes = (prior.axes - ir::Axes{input_of.source}) | ir::Axes{input_of.target};
    prior.draw_axes = {input_of.target};
    const Expr unit = program.graph->argument(prior.name, prior.axes);
    const Expr location = std::exchange(prior.arguments[0], literal(unit, 0));
    const Expr scale = std::exchange(prior.arguments[1], literal(unit, 1));
    replacements[std::exchange(prior.value, unit)] = location + scale * gather(unit, {input_of});
  }
  return substitute(std::move(program), replacements);
}

/// Rows with the same mean and scale say all through their average and their sum of squares.
ir::Program with_rows_averaged(ir::Program program, std::size_t position,
                               const GaussianLikelihood& gaussian) {
  ir::Random& likelihood = program.likelihoods[position];
  const std::optional<RowKeys> keys = row_keys(likelihood.arguments, gaussian.row);
  if (!keys) {
    return program;
  }
  const RowGroups groups = groups_of_keys(*program.graph, gaussian.row, *keys);
  if (groups.axis().extent == gaussian.row.extent) {
    return program;
  }
  const auto added_up = [&](Expr by_row) {
    return scatter(by_row, {gaussian.row}, {groups.group_of_row});
  };
  const Expr count = added_up(program.graph->literal(1));
  const Expr average = added_up(gaussian.response) / count;
  const Expr squares = added_up(square(gaussian.response - gather(average, {groups.group_of_row})));
  const Expr scale = groups.per_group(likelihood.argument(ir::Role::Scale));
  const Expr log_height = unit_normal(literal(scale, 0)) - log(scale);
  program.terms.push_back(total({groups.axis()}, (count - 1) * log_height - 0.5 * log(count) -
                                                     0.5 * squares * square(1 / scale)) +
                          sum({gaussian.row}, gaussian.log_jacobian));
  likelihood = {likelihood.name, likelihood.span,
                {groups.axis()}, average,
                &ir::normal(),   {groups.per_group(gaussian.mean), (1 / sqrt(count)) * scale}};
  return program;
}

/// Notes why, if it leaves the program as it was.
ir::Program integrate_processes_of(ir::Program program, std::size_t position,
                                   const std::set<std::string>& disabled) {
  const ir::Random likelihood = program.likelihoods[position];
  const std::optional<GaussianLikelihood> gaussian = as_gaussian(likelihood);
  Answer answer =
      Refusal{"is " + likelihood.distribution->name + ", and not a plain normal or lognormal"};
  if (gaussian) {
    ir::Program averaged = with_rows_averaged(program, position, *gaussian);
    const LatentGaussian latent = find_latent_processes(
        averaged, {{position, as_gaussian(averaged.likelihoods[position]).value()}});
    answer = solve_by_covariance(averaged, latent, disabled);
    if (const Offer* offer = std::get_if<Offer>(&answer)) {
      return accept(std::move(averaged), *offer);
    }
  }
  program.notes.push_back(
      {rewrite::dense, false, likelihood.name + " " + std::get<Refusal>(answer).reason});
  return program;
}

ir::Program whiten_processes(ir::Program program) {
  ir::ExprMap replacements;
  for (ir::Random& prior : program.priors) {
    if (!is_whole_process(prior)) {
      continue;
    }
    const Expr variates = program.graph->argument(prior.name, prior.axes);
    const ir::Random::Process& process = prior.process.value();
    replacements[std::exchange(prior.value, variates)] =
        times_vector(cholesky(prior.argument(ir::Role::Correlation), process), variates, process);
    prior.distribution = &ir::normal();
    prior.arguments.resize(2);
    prior.draw_axes.clear();
    program.notes.push_back(
        {rewrite::noncentre, true,
         fmt::format(
             "{} is the Cholesky factor of its {} distinct inputs times standard normal effects",
             prior.name, process.input().extent)});
  }
  return substitute(std::move(program), replacements);
}

}  // namespace

ir::Program solve_processes(ir::Program program, const std::set<std::string>& disabled) {
  if (std::ranges::none_of(program.priors, is_whole_process)) {
    return program;
  }
  program = standardise_processes(std::move(program));
  const bool integrates =
      !disabled.contains(rewrite::marginalise) && !disabled.contains(rewrite::dense);
  for (std::size_t i = program.likelihoods.size(); integrates && i-- > 0;) {
    program = integrate_processes_of(std::move(program), i, disabled);
  }
  return whiten_processes(std::move(program));
}

}  // namespace cenote::passes
