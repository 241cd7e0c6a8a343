#include "workflow/predict/replay.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/lower.h"
#include "compiler/passes/passes.h"
#include "support/parallel.h"
#include "support/text.h"

namespace cenote {
namespace {

using ir::Expr;

constexpr std::size_t draws_a_batch = 16;

/// How many draws in a row have the same scales.
std::size_t sharing_draws(const Posterior& fit) {
  return fit.record().approximation ? fit.record().approximation->draws_a_batch : 1;
}

/// Whether the levels of a parameter are tied by others: through its prior or, where it was
/// non-centred by hand, through a shared positive scale that multiplies every use of it.
bool is_pooled(const ir::Program& program, const ir::Random& prior, ir::Axis factor) {
  if (std::ranges::any_of(prior.arguments, [](Expr argument) { return argument->varies(); })) {
    return true;
  }
  ir::ExprSet shared;
  for (const ir::Random& other : program.priors) {
    if (!has(other.axes, factor)) {
      shared.insert(other.value);
    }
  }
  ir::Exprs roots = all_arguments(program.likelihoods);
  std::ranges::copy(all_arguments(program.priors), std::back_inserter(roots));
  const ir::ExprSet with_shared = ir::dependents(roots, shared);
  const ir::ExprSet with_this = ir::dependents(roots, {prior.value});
  const auto is_shared_scale = [&](Expr operand) {
    const Expr scale = operand->op == ir::Op::Gather ? operand->operands[0] : operand;
    return with_shared.contains(scale) && !with_this.contains(scale) &&
           scale->sign == ir::Sign::Positive &&
           !has(scale->axes, program.dimensions.at(row_dimension));
  };
  const ir::Exprs unscaled = ir::reachable(roots, [&](Expr node) {
    return node->op != ir::Op::Multiply || std::ranges::none_of(node->operands, is_shared_scale);
  });
  return std::ranges::find(unscaled, prior.value) == unscaled.end();
}

}  // namespace

bool has_population(const ir::Program& program, const ir::Random& prior, ir::Axis factor) {
  return prior.process || (prior.distribution->is_proper() && prior.closed_along != factor &&
                           is_pooled(program, prior, factor));
}

std::vector<std::int64_t> stored_elements(const ir::Graph& graph, const ir::Random& prior,
                                          const LabelledShape& stored, std::size_t training_rows) {
  const auto seen_and_stride = [&](const std::string& name) {
    auto dimension = std::ranges::find(stored.dimensions, name, &Dimension::name);
    const std::size_t seen = name == row_dimension ? training_rows : dimension->labels.size();
    std::size_t stride = 1;
    while (++dimension != stored.dimensions.end()) {
      stride *= dimension->labels.size();
    }
    return std::pair(seen, stride);
  };
  std::vector<std::int64_t> elements{0};
  if (prior.part_of) {
    const auto [seen, stride] = seen_and_stride(prior.part_of->dimension);
    elements[0] = prior.part_of->position < seen
                      ? static_cast<std::int64_t>(prior.part_of->position * stride)
                      : -1;
  }
  for (const ir::Axis& axis : prior.axes) {
    const auto [seen, stride] = seen_and_stride(graph.name_of(axis));
    std::vector<std::int64_t> finer;
    for (const std::int64_t outer : elements) {
      for (std::size_t i = 0; i < axis.extent; ++i) {
        finer.push_back(outer < 0 || i >= seen ? -1
                                               : outer + static_cast<std::int64_t>(i * stride));
      }
    }
    elements = std::move(finer);
  }
  return elements;
}

ir::Program lower_after_training(const FitRecord& record, const ModelData& rows,
                                 std::size_t training_rows, bool draws_responses) {
  return passes::split_joint_priors(
      lower_whole_after_training(record, rows, training_rows, draws_responses));
}

ir::Program lower_whole_after_training(const FitRecord& record, const ModelData& rows,
                                       std::size_t training_rows, bool draws_responses) {
  Dataset dataset = to_dataset(record.model, rows);
  dataset.draws_responses = draws_responses;
  dataset.has_stored_draws = true;
  dataset.training_extents[row_dimension] = training_rows;
  for (const auto& [name, factor] : record.data.factors) {
    dataset.training_extents[name] = factor.levels.labels.size();
  }
  return lower(record.model, dataset);
}

ir::Exprs all_arguments(const std::vector<ir::Random>& statements) {
  ir::Exprs arguments;
  for (const ir::Random& statement : statements) {
    arguments.insert(arguments.end(), statement.arguments.begin(), statement.arguments.end());
  }
  return arguments;
}

Replay::Replay(const Posterior& fit, const Input& input,
               const std::function<Targets(const ir::Program&)>& choose)
    : fit_(fit),
      has_paths_(input.stride_of_paths.has_value()),
      program_(has_paths_
                   ? passes::split_joint_priors(with_processes_as_paths(
                         lower_whole_after_training(fit.record(), input.data, input.training_rows)))
                   : lower_after_training(fit.record(), input.data, input.training_rows)),
      targets_(choose(program_)) {
  choose_parameters(input);
  compile();
}

void Replay::choose_parameters(const Input& input) {
  ir::ExprSet used;
  const auto use = [&](const ir::Exprs& roots) {
    std::ranges::copy(ir::reachable(roots), std::inserter(used, used.end()));
  };
  use(targets_.values);
  for (std::size_t i = program_.priors.size(); i-- > 0;) {
    const ir::Random& prior = program_.priors[i];
    if (!used.contains(prior.value)) {
      continue;
    }
    Parameter parameter = stored_parameter(prior, input);
    if (std::ranges::count(parameter.source, -1) > 0) {
      require_population(fit_.record(), program_, prior, input);
      if (prior.cycle || prior.increases_along) {
        throw NoPopulation(fmt::format(
            "{} is drawn step by step, which only predict and simulate do for a new level",
            quote(prior.name)));
      }
      use(parameter.prior_arguments = prior.arguments);
    }
    parameters_.push_back(std::move(parameter));
  }
  std::ranges::reverse(parameters_);
  const std::size_t width = has_paths_ ? width_for_paths(*input.stride_of_paths) : draws_a_batch;
  if (width > 1 && std::ranges::none_of(used, [](Expr node) { return node->op == ir::Op::Call; })) {
    batch_ = {program_.graph->add_axis("draw", width, ir::Axis::Rank::Inner)};
  }
}

Replay::Parameter Replay::stored_parameter(const ir::Random& prior, const Input& input) const {
  const FitRecord& record = fit_.record();
  const LabelledShape whole =
      shape_of(record.model, record.data, record.model.at(prior.variable()));
  const Indices* const points = has_paths_ ? record.inducing_points(prior.variable()) : nullptr;
  if (points == nullptr) {
    fit_.read_parameter(prior.variable(), 0, 0);  // refuses one that was not kept
  }
  Parameter parameter{&prior,
                      whole.size(),
                      {},
                      stored_elements(*program_.graph, prior, whole, input.training_rows)};
  if (points == nullptr) {
    return parameter;
  }
  const std::size_t inner = whole.size() / whole.dimensions[0].labels.size();
  parameter.stored_size = inner * points->size();
  const bool is_renumbered =
      input.inducing_rows != nullptr && whole.dimensions[0].name == row_dimension;
  for (std::int64_t& element : parameter.source) {
    if (element >= 0) {
      const std::size_t own = element / inner;
      const auto [found, end] = std::ranges::equal_range(
          *points, static_cast<std::int32_t>(is_renumbered ? (*input.inducing_rows)[own] : own));
      element =
          found == end
              ? -1
              : static_cast<std::int64_t>((found - points->begin()) * inner + element % inner);
    }
  }
  return parameter;
}

/// The draws that share their scales also share their points, unless those read a new level.
std::size_t Replay::width_for_paths(std::size_t stride) const {
  constexpr std::size_t widest = 32;
  ir::ExprSet fresh;
  ir::Exprs points;
  for (const Parameter& parameter : parameters_) {
    if (!parameter.prior_arguments.empty()) {
      fresh.insert(parameter.prior->value);
      if (parameter.prior->process) {
        points.push_back(parameter.prior_arguments.back());
      }
    }
  }
  const std::optional<Approximation>& approximation = fit_.record().approximation;
  return approximation && ir::dependents(points, fresh).empty()
             ? std::min(widest, (approximation->draws_a_batch + stride - 1) / stride)
             : 1;
}

void require_population(const FitRecord& record, const ir::Program& program,
                        const ir::Random& prior, const Replay::Input& input) {
  const ModelData& training = record.data;
  for (const ir::Axis& axis : prior.axes) {
    const std::string& factor = program.graph->name_of(axis);
    const bool has_unseen_levels = training.factors.contains(factor) &&
                                   axis.extent > training.factors.at(factor).levels.labels.size();
    if (has_unseen_levels && prior.increases_along == axis) {
      throw NoPopulation(fmt::format(
          "{}\n{} increases over the fit's levels, and the model says nothing of another.",
          input.describe_unseen(factor), quote(prior.name)));
    }
    // A later step has a draw of its own from the prior, as an innovation does.
    const bool is_step = record.model.is_ordered(factor) && prior.closed_along != axis;
    if (has_unseen_levels && !is_step && !has_population(program, prior, axis)) {
      throw NoPopulation(fmt::format(
          "{}\nThe model does not pool {} over {}, so there is no population to draw a new one "
          "from. "
          "Fit again with some rows of it, or give {} a prior whose arguments are parameters.",
          input.describe_unseen(factor), quote(prior.name), factor, quote(prior.name)));
    }
  }
  if (!prior.distribution->is_proper()) {
    throw UserError(
        prior.span,
        quote(prior.name) + " must be drawn afresh for new rows, and a flat prior gives no draws");
  }
}

void Replay::compile() {
  ir::ExprMap by_batch;
  ir::Exprs arguments;
  for (Parameter& parameter : parameters_) {
    const ir::Random& prior = *parameter.prior;
    parameter.values = program_.graph->argument(prior.name, prior.axes | batch_, prior.value->sign);
    arguments.push_back(by_batch[prior.value] = parameter.values);
  }
  results_ = as_arrays(targets_.values, by_batch, targets_.axes);
  std::vector<codegen::Function> functions{
      {.name = "targets", .results = results_, .is_hot = true}};
  for (Parameter& parameter : parameters_) {
    if (parameter.prior_arguments.empty()) {
      continue;
    }
    compile_prior(parameter, by_batch);
    functions.push_back({parameter.function, parameter.prior_arguments});
  }
  machine_.emplace(std::make_shared<const Executable>(program_.graph, functions, arguments),
                   fit_.record().constants);
}

ir::Exprs Replay::as_arrays(const ir::Exprs& exprs, const ir::ExprMap& by_batch,
                            const ir::Axes& axes) const {
  ir::Exprs arrays =
      passes::with_bits_packed(substitute(exprs, by_batch), program_.dimensions.at(row_dimension));
  for (Expr& array : arrays) {
    array = broadcast(array, axes | batch_);
  }
  return arrays;
}

void Replay::compile_prior(Parameter& parameter, const ir::ExprMap& by_batch) const {
  const ir::Random& prior = *parameter.prior;
  ir::Exprs& arguments = parameter.prior_arguments;
  parameter.function = "prior of " + prior.name;
  if (!has_paths_ || !prior.process) {
    arguments = as_arrays(arguments, by_batch, prior.axes);
    return;
  }
  ir::ExprMap of_first_draw = by_batch;
  for (auto& [value, values] : of_first_draw) {
    values = batch_.empty() ? values : at(values, batch_[0], 0);
  }
  const Expr points = substitute({arguments.back()}, of_first_draw)[0];
  const ir::Axes axes = points->axes | ir::Axes{prior.process->coordinate, prior.process->input()};
  arguments = as_arrays({arguments[0], arguments[1]}, by_batch, prior.axes);
  arguments.push_back(broadcast(points, axes));
  parameter.paths.emplace(prior, axes, parameter.source);
}

std::vector<double> Replay::read(const Parameter& parameter, const Batch& batch) const {
  const std::string& name = parameter.prior->variable();
  const auto read_from = [&](std::size_t first, std::size_t count) {
    return has_paths_ && parameter.prior->process ? fit_.read_draws(fit_.shape(name), first, count)
                                                  : fit_.read_parameter(name, first, count);
  };
  if (batch.stride == 1) {
    return read_from(batch.first, batch.count);
  }
  std::vector<double> values;
  for (std::size_t i = batch.first; i < batch.first + batch.count; ++i) {
    const std::vector<double> draw = read_from(i * batch.stride, 1);
    values.insert(values.end(), draw.begin(), draw.end());
  }
  return values;
}

void Replay::load_paths(const Parameter& parameter, Machine& machine, const Batch& batch,
                        std::uint64_t seed) const {
  const std::vector<double> stored = read(parameter, batch);
  machine.run(parameter.function);
  const std::span<double> values = machine[parameter.values];
  const std::span<const double> locations = machine[parameter.prior_arguments[0]];
  const std::span<const double> scales = machine[parameter.prior_arguments[1]];
  const std::size_t width = size_of(batch_);
  for (std::size_t element = 0; element < parameter.source.size(); ++element) {
    for (std::size_t draw = 0; parameter.source[element] >= 0 && draw < batch.count; ++draw) {
      const std::size_t place = element * width + draw;
      values[place] =
          (stored[draw * parameter.stored_size + parameter.source[element]] - locations[place]) /
          scales[place];
    }
  }

  const auto process = static_cast<std::uint64_t>(parameter.prior - program_.priors.data());
  ProcessPaths::Draws draws{
      seed + (process << 40U), batch.first * batch.stride / sharing_draws(fit_), {}, width};
  for (std::size_t i = batch.first; i < batch.first + batch.count; ++i) {
    draws.numbers.push_back(i * batch.stride);
  }
  parameter.paths->fill(draws, machine[parameter.prior_arguments[2]].data(), values);
  math::multiply(values, values, scales);
  math::add_scaled(values, 1, locations);
}

void Replay::load(const Parameter& parameter, Machine& machine, const Batch& batch,
                  std::uint64_t seed) const {
  if (parameter.paths) {
    load_paths(parameter, machine, batch, seed);
    return;
  }
  const std::vector<double> stored = read(parameter, batch);
  if (!parameter.prior_arguments.empty()) {
    machine.run(parameter.function);
  }
  std::vector<std::span<double>> prior_arguments;
  for (const Expr argument : parameter.prior_arguments) {
    prior_arguments.push_back(machine[argument]);
  }
  const ir::Distribution& distribution = *parameter.prior->distribution;
  // The same stream for every slice of the table, so that all rows of a new level share its effect.
  Rng rng(seed, Rng::Purpose::NewLevels,
          batch.first * parameters_.size() + (&parameter - parameters_.data()));

  const std::span<double> values = machine[parameter.values];
  std::vector<double> arguments(prior_arguments.size());
  for (std::size_t element = 0; element < parameter.source.size(); ++element) {
    for (std::size_t draw = 0; draw < batch.count; ++draw) {
      const std::size_t place = element * size_of(batch_) + draw;
      if (parameter.source[element] >= 0) {
        values[place] = stored[draw * parameter.stored_size + parameter.source[element]];
        continue;
      }
      for (std::size_t k = 0; k < arguments.size(); ++k) {
        arguments[k] = prior_arguments[k][place];
      }
      values[place] = distribution.first_invalid(arguments)
                          ? std::nan("")
                          : distribution.draw(rng, arguments.data());
    }
  }
}

std::vector<Replay::Batch> Replay::batches(std::size_t stride) const {
  const std::size_t draws = fit_.all_draws() / stride;
  std::vector<Batch> all;
  for (std::size_t first = 0; first < draws; first += all.back().count) {
    std::size_t end = std::min(first + size_of(batch_), draws);
    if (has_paths_) {
      const std::size_t sharing = sharing_draws(fit_);
      end = std::min(end, ((first * stride / sharing + 1) * sharing + stride - 1) / stride);
    }
    all.push_back({first, end - first, stride});
  }
  return all;
}

std::vector<std::vector<double>> Replay::run(std::uint64_t seed, std::size_t stride,
                                             std::size_t threads) const {
  const std::size_t draws = fit_.all_draws() / stride;
  const std::size_t width = size_of(batch_);
  const std::size_t elements = size_of(targets_.axes) - targets_.skipped;
  std::vector<std::vector<double>> values(results_.size(), std::vector<double>(elements * draws));
  const std::vector<Batch> all = batches(stride);
  parallel_for(std::min(threads, all.size()), threads, [&](std::size_t worker) {
    Machine machine = *machine_;
    for (std::size_t number = worker; number < all.size(); number += threads) {
      const Batch& batch = all[number];
      for (const Parameter& parameter : parameters_) {
        load(parameter, machine, batch, seed);
      }
      machine.run("targets");
      for (std::size_t k = 0; k < results_.size(); ++k) {
        const double* computed = machine[results_[k]].data() + targets_.skipped * width;
        for (std::size_t i = 0; i < elements; ++i) {
          std::copy_n(computed + i * width, batch.count, &values[k][i * draws + batch.first]);
        }
      }
    }
  });
  return values;
}

}  // namespace cenote
