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
  Dataset dataset = to_dataset(record.model, rows);
  dataset.draws_responses = draws_responses;
  dataset.has_stored_draws = true;
  dataset.training_extents[row_dimension] = training_rows;
  for (const auto& [name, factor] : record.data.factors) {
    dataset.training_extents[name] = factor.levels.labels.size();
  }
  return passes::split_joint_priors(lower(record.model, dataset));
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
      program_(lower_after_training(fit.record(), input.data, input.training_rows)),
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
    fit_.read_parameter(prior.variable(), 0, 0);  // refuses one that was not kept
    const FitRecord& record = fit_.record();
    const LabelledShape stored =
        shape_of(record.model, record.data, record.model.at(prior.variable()));
    Parameter parameter{&prior,
                        stored.size(),
                        {},
                        stored_elements(*program_.graph, prior, stored, input.training_rows)};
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
  if (std::ranges::none_of(used, [](Expr node) { return node->op == ir::Op::Call; })) {
    batch_ = {program_.graph->add_axis("draw", draws_a_batch, ir::Axis::Rank::Inner)};
  }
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
  const auto as_arrays = [&](const ir::Exprs& exprs, const ir::Axes& axes) {
    ir::Exprs arrays = passes::with_bits_packed(substitute(exprs, by_batch),
                                                program_.dimensions.at(row_dimension));
    for (Expr& array : arrays) {
      array = broadcast(array, axes | batch_);
    }
    return arrays;
  };
  results_ = as_arrays(targets_.values, targets_.axes);
  std::vector<codegen::Function> functions{
      {.name = "targets", .results = results_, .is_hot = true}};
  for (Parameter& parameter : parameters_) {
    if (parameter.prior_arguments.empty()) {
      continue;
    }
    parameter.prior_arguments = as_arrays(parameter.prior_arguments, parameter.prior->axes);
    parameter.function = "prior of " + parameter.prior->name;
    functions.push_back({parameter.function, parameter.prior_arguments});
  }
  machine_.emplace(std::make_shared<const Executable>(program_.graph, functions, arguments),
                   fit_.record().constants);
}

std::vector<double> Replay::read(const std::string& variable, const Batch& batch) const {
  if (batch.stride == 1) {
    return fit_.read_parameter(variable, batch.first, batch.count);
  }
  std::vector<double> values;
  for (std::size_t i = batch.first; i < batch.first + batch.count; ++i) {
    const std::vector<double> draw = fit_.read_parameter(variable, i * batch.stride, 1);
    values.insert(values.end(), draw.begin(), draw.end());
  }
  return values;
}

void Replay::load(const Parameter& parameter, Machine& machine, const Batch& batch,
                  std::uint64_t seed) const {
  const std::vector<double> stored = read(parameter.prior->variable(), batch);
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

std::vector<std::vector<double>> Replay::run(std::uint64_t seed, std::size_t stride,
                                             std::size_t threads) const {
  const std::size_t draws = fit_.all_draws() / stride;
  const std::size_t width = size_of(batch_);
  const std::size_t elements = size_of(targets_.axes) - targets_.skipped;
  std::vector<std::vector<double>> values(results_.size(), std::vector<double>(elements * draws));
  parallel_for(threads, threads, [&](std::size_t worker) {
    Machine machine = *machine_;
    for (std::size_t first = worker * width; first < draws; first += threads * width) {
      const Batch batch{first, std::min(width, draws - first), stride};
      for (const Parameter& parameter : parameters_) {
        load(parameter, machine, batch, seed);
      }
      machine.run("targets");
      for (std::size_t k = 0; k < results_.size(); ++k) {
        const double* computed = machine[results_[k]].data() + targets_.skipped * width;
        for (std::size_t i = 0; i < elements; ++i) {
          std::copy_n(computed + i * width, batch.count, &values[k][i * draws + first]);
        }
      }
    }
  });
  return values;
}

}  // namespace cenote
