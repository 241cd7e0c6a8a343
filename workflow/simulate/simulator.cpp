#include "workflow/simulate/simulator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"
#include "compiler/lower.h"
#include "compiler/passes/passes.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/predict/replay.h"

namespace cenote {
namespace {

ir::Program lower_with(const FitRecord& record, const GivenValues& given) {
  Dataset dataset = to_dataset(record.model, record.data);
  dataset.draws_responses = true;
  for (const Symbol* parameter : record.model.all(Symbol::Kind::Parameter)) {
    if (given.contains(parameter->name())) {
      dataset.has_stored_draws |=
          parameter->is_process() || is_correlation_matrix(parameter->statement);
    } else {
      dataset.unstored_processes.insert(parameter->name());
    }
  }
  ir::Program program = passes::split_joint_priors(lower(record.model, dataset));
  for (const ir::Random& prior : program.priors) {
    const auto values = given.find(prior.variable());
    const bool is_given =
        values != given.end() &&
        std::ranges::none_of(values->second, [](double value) { return std::isnan(value); });
    if (!prior.distribution->is_proper() && !is_given) {
      throw UserError(prior.span,
                      fmt::format("{0} cannot be drawn from this prior; give it a proper one, or "
                                  "simulate with all its values, as in {1}",
                                  quote(prior.name), option::given.with_all({prior.name, "0"})));
    }
  }
  return program;
}

}  // namespace

Simulator::Simulator(const FitRecord& record, const Table& table, const GivenValues& given)
    : record_(record), table_(table), rows_(record.data) {
  prepare(lower_with(record, given), record.data.rows, true);
}

Simulator::Simulator(const FitRecord& record, const Table& table, const ModelData& rows,
                     std::size_t training_rows)
    : record_(record), table_(table), rows_(rows), leading_(training_rows) {
  prepare(lower_after_training(record, rows, training_rows, true), training_rows, false);
}

void Simulator::prepare(ir::Program program, std::size_t stored_rows, bool saves) {
  for (const ast::Statement& likelihood : record_.model.likelihoods) {
    censorings_.emplace_back(record_, likelihood, table_);
  }
  for (std::size_t i = 0; saves && i < program.saved.size(); ++i) {
    shapes_.push_back(shape_of(record_.model, rows_, record_.model.at(program.saved[i].name)));
  }
  if (record_.model.is_sequential()) {
    sequence_.emplace(record_, table_, std::move(program), leading_, stored_rows, saves);
  } else {
    machine_.emplace(compile(program, stored_rows, saves), record_.constants);
  }
}

std::shared_ptr<const Executable> Simulator::compile(const ir::Program& program,
                                                     std::size_t stored_rows, bool saves) {
  add_priors(program, stored_rows, saves);
  add_likelihoods(program);
  std::vector<codegen::Function> functions;
  ir::Exprs drawn;
  for (Step& step : steps_) {
    const ir::Random& statement = step.statement;
    step.results = statement.arguments;
    const auto [lower, upper] =
        statement.distribution->interval(*program.graph, statement.arguments);
    step.results.push_back(lower && saves ? lower : program.graph->literal(-HUGE_VAL));
    step.results.push_back(upper && saves ? upper : program.graph->literal(HUGE_VAL));
    for (ir::Expr& result : step.results) {
      result = broadcast(result, statement.axes);
    }
    functions.push_back({"arguments of " + statement.name, step.results});
    drawn.push_back(statement.value);
  }
  for (std::size_t i = 0; saves && i < program.saved.size(); ++i) {
    saved_.push_back(laid_out(program.saved[i].value, program.saved[i].order));
  }
  functions.push_back({"saved", saved_});
  return std::make_shared<const Executable>(program.graph, functions, drawn);
}

void Simulator::add_priors(const ir::Program& program, std::size_t stored_rows, bool saves) {
  ir::Exprs needed = ir::reachable(all_arguments(program.likelihoods));
  for (std::size_t i = program.priors.size(); i-- > 0;) {
    const ir::Random& prior = program.priors[i];
    if (!saves && std::ranges::count(needed, prior.value) == 0) {
      continue;
    }
    const Symbol* symbol = record_.model.find(prior.variable());  // null for the parts of an lkj
    Step step{prior,
              symbol != nullptr
                  ? stored_elements(*program.graph, prior,
                                    shape_of(record_.model, record_.data, *symbol), stored_rows)
                  : std::vector<std::int64_t>(size_of(prior.axes), -1)};
    if (saves || std::ranges::count(step.source, -1) > 0) {
      std::ranges::copy(ir::reachable(prior.arguments), std::back_inserter(needed));
    } else {
      // It is all given, so its parents are not needed.
      step.statement.distribution = &ir::flat();
      step.statement.arguments.clear();
    }
    steps_.insert(steps_.begin(), std::move(step));
  }
}

/// A response that another likelihood reads is drawn first, and stands in for the table's.
void Simulator::add_likelihoods(const ir::Program& program) {
  std::vector<Step> waiting;
  for (const ir::Random& likelihood : program.likelihoods) {
    const ast::Statement& statement = record_.model.likelihoods[waiting.size()];
    const Law law = law_of_response(statement, likelihood.distribution->outcomes);
    Step& step = waiting.emplace_back(
        Step{likelihood, std::vector<std::int64_t>(rows_.rows, -1), waiting.size()});
    std::iota(step.source.begin(), step.source.begin() + static_cast<std::ptrdiff_t>(leading_), 0);
    step.statement.distribution = law.distribution;
    step.statement.arguments.resize(law.arguments.size());
  }
  ir::ExprMap simulated;
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const Step& step) {
      return std::ranges::all_of(waiting, [&](const Step& other) {
        return ir::dependents(step.statement.arguments, {other.statement.value}).empty();
      });
    });
    if (next == waiting.end()) {
      throw UserError(waiting[0].statement.span,
                      "this response depends on itself, or on one that depends on it, so it cannot "
                      "be simulated");
    }
    ir::Random& statement = steps_.emplace_back(*next).statement;
    statement.arguments = substitute(statement.arguments, simulated);
    statement.value = simulated[next->statement.value] =
        program.graph->argument(statement.name, statement.axes);
    waiting.erase(next);
  }
}

std::vector<std::string> Simulator::parameters() const {
  if (sequence_) {
    return sequence_->parameters();
  }
  std::vector<std::string> names;
  for (const Step& step : steps_) {
    if (!step.likelihood) {
      names.push_back(step.statement.variable());
    }
  }
  return names;
}

void Simulator::run(std::size_t number, Rng& rng, const Vector* given) {
  const Step& step = steps_[number];
  const ir::Distribution& distribution = *step.statement.distribution;
  machine_->run("arguments of " + step.statement.name);
  std::vector<std::span<double>> results(step.results.size());
  std::ranges::transform(step.results, results.begin(),
                         [&](ir::Expr result) { return (*machine_)[result]; });
  const std::span<double> values = (*machine_)[step.statement.value];
  Vector own(step.statement.arguments.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto fail = [&](const std::string& cause) {
      return UserError(step.statement.span,
                       cause + (step.likelihood ? " at " + table_.place(i - leading_) : ""));
    };
    values[i] = given != nullptr && step.source[i] >= 0 ? (*given)[step.source[i]] : std::nan("");
    const double lower = results[own.size()][i];
    const double upper = results.back()[i];
    if (values[i] < lower || values[i] > upper) {
      throw fail(fmt::format("{} is given as {}, but must be from {:g} to {:g}",
                             quote(step.statement.name), values[i], lower, upper));
    }
    if (!std::isnan(values[i])) {
      continue;
    }
    for (std::size_t k = 0; k < own.size(); ++k) {
      own[k] = results[k][i];
    }
    if (const std::optional<std::size_t> bad = distribution.first_invalid(own)) {
      throw fail(fmt::format("{}, but it is {:.6g}", distribution.requirement(*bad), own[*bad]));
    }
    values[i] = distribution.is_proper() ? distribution.draw(rng, own.data()) : std::nan("");
    if (std::isnan(values[i])) {
      throw fail(distribution.probabilities
                     ? "no label can be drawn; any cut points must be 'increasing'"
                     : "no value can be drawn from this distribution");
    }
  }
}

/// Of the table's rows, in original units and censored. Later likelihoods read it as it is
/// recorded, as they do in a fit, so `drawn` is censored too.
Vector Simulator::record_response(std::size_t likelihood, std::span<double> drawn) const {
  const std::string& name = record_.model.likelihoods[likelihood].name.text;
  const std::vector<Transform>& transforms = rows_.columns.at(name)[0].transforms;
  std::vector<Indices> levels(transforms.size());
  std::ranges::transform(transforms, levels.begin(), [&](const Transform& it) {
    return levels_along(record_.model, rows_, row_dimension, it.factor);
  });
  Vector recorded;
  for (std::size_t row = 0; row < drawn.size(); ++row) {
    double value = drawn[row];
    for (std::size_t i = transforms.size(); i-- > 0;) {
      value = transforms[i].invert(value, levels[i][leading_ + row]);
    }
    recorded.push_back(censorings_[likelihood](value, row));
    if (recorded.back() == value) {
      continue;
    }
    drawn[row] = recorded.back();
    for (std::size_t i = 0; i < transforms.size(); ++i) {
      drawn[row] = transforms[i].apply(drawn[row], levels[i][leading_ + row]);
    }
  }
  return recorded;
}

Simulator::Draw Simulator::draw(Rng& rng, const GivenValues& given) {
  Draw result{{}, std::vector<Vector>(censorings_.size())};
  if (sequence_) {
    sequence_->begin(rng, given);
    for (std::size_t i = 0; i < result.responses.size(); ++i) {
      Vector drawn = sequence_->response(i);
      result.responses[i] = record_response(i, drawn);
    }
    result.elements = sequence_->saved();
    return result;
  }
  for (std::size_t number = 0; number < steps_.size(); ++number) {
    const Step& step = steps_[number];
    const auto values = given.find(step.statement.variable());
    run(number, rng, values != given.end() ? &values->second : nullptr);
    if (step.likelihood) {
      result.responses[*step.likelihood] =
          record_response(*step.likelihood, (*machine_)[step.statement.value].subspan(leading_));
    }
  }
  machine_->run("saved");
  for (const ir::Expr quantity : saved_) {
    std::ranges::copy((*machine_)[quantity], std::back_inserter(result.elements));
  }
  return result;
}

}  // namespace cenote
