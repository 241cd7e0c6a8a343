#include "cenote/workflow/simulate/simulator.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "cenote/compiler/check/law.h"
#include "cenote/compiler/ir/build.h"
#include "cenote/support/text.h"
#include "cenote/workflow/predict/replay.h"

namespace cenote {

Simulator::Simulator(const FitRecord& record, const Table& table, const GivenValues& given)
    : record_(record),
      table_(table),
      executable_(compile(given)),
      machine_(executable_, record.constants) {}

std::shared_ptr<const Executable> Simulator::compile(const GivenValues& given) {
  const Model& model = record_.model;
  Dataset dataset = to_dataset(model, record_.data);
  dataset.has_stored_draws = std::ranges::any_of(given, [&](const auto& entry) {
    return model.at(entry.first).statement.is_drawn_from("lkj");
  });
  const ir::Program program = lower(model, dataset);
  add_priors(program, given);
  add_likelihoods(program);
  std::vector<ir::Exprs> functions;
  ir::Exprs drawn;
  for (Step& step : steps_) {
    for (ir::Expr& argument : step.statement.arguments) {
      argument = spread(argument, step.statement.axes);
    }
    functions.push_back(step.statement.arguments);
    drawn.push_back(step.statement.value);
  }
  for (const ir::Quantity& quantity : program.saved) {
    shapes_.push_back(shape_of(model, record_.data, model.at(quantity.name)));
    saved_.push_back(laid_out(quantity.value, quantity.order));
  }
  functions.push_back(saved_);
  return std::make_shared<const Executable>(program.graph, functions, drawn,
                                            codegen::JitOptions{.hot_functions = 0});
}

void Simulator::add_priors(const ir::Program& program, const GivenValues& given) {
  for (const ir::Random& prior : program.priors) {
    Step& step = steps_.emplace_back(Step{prior, Vector(size_of(prior.axes), std::nan(""))});
    if (const auto values = given.find(prior.variable()); values != given.end()) {
      const LabelledShape shape =
          shape_of(record_.model, record_.data, record_.model.at(prior.variable()));
      std::ranges::transform(stored_elements(*program.graph, prior, shape, record_.data.rows),
                             step.given.begin(),
                             [&](std::int64_t element) { return values->second[element]; });
    }
    if (!prior.distribution->is_proper() &&
        std::ranges::any_of(step.given, [](double value) { return std::isnan(value); })) {
      throw UserError(prior.span,
                      fmt::format("{0} cannot be drawn from this prior; give it a proper one, or "
                                  "simulate with all its values, as in --given {1}=0",
                                  quote(prior.name), prior.name));
    }
  }
}

/// A response that another likelihood reads is drawn first, and stands in for the table's.
void Simulator::add_likelihoods(const ir::Program& program) {
  std::vector<Step> waiting;
  for (const ir::Random& likelihood : program.likelihoods) {
    const ast::Statement& statement = record_.model.likelihoods[waiting.size()];
    const Law law(statement);
    Step& step = waiting.emplace_back(
        Step{likelihood, Vector(record_.data.rows, std::nan("")), waiting.size()});
    step.statement.distribution = law.distribution;
    step.statement.arguments.resize(law.arguments.size());
    censorings_.emplace_back(record_, statement, table_);
  }
  ir::ExprMap simulated;
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if(waiting, [&](const Step& step) {
      return std::ranges::all_of(waiting, [&](const Step& other) {
        return &other == &step ||
               ir::dependents(step.statement.arguments, {other.statement.value}).empty();
      });
    });
    if (next == waiting.end()) {
      throw UserError(waiting[0].statement.span,
                      "these responses depend on one another, so none can be simulated first");
    }
    ir::Random& statement = steps_.emplace_back(*next).statement;
    statement.arguments = substitute(statement.arguments, simulated);
    statement.value = simulated[next->statement.value] =
        program.graph->argument(statement.name, statement.axes);
    waiting.erase(next);
  }
}

void Simulator::run(std::size_t number, Rng& rng) {
  const Step& step = steps_[number];
  const ir::Distribution& distribution = *step.statement.distribution;
  machine_.run(number);
  std::vector<std::span<double>> arguments;
  for (const ir::Expr argument : step.statement.arguments) {
    arguments.push_back(machine_[argument]);
  }
  const std::span<double> values = machine_[step.statement.value];
  Vector own(arguments.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto fail = [&](const std::string& cause) {
      return UserError(step.statement.span,
                       cause + (step.likelihood ? " at " + table_.place(i) : ""));
    };
    if (values[i] = step.given[i]; !std::isnan(values[i])) {
      if (!contains(distribution.support, values[i])) {
        throw fail(fmt::format("{} is given as {}, but must be {}", quote(step.statement.name),
                               values[i], describe(distribution.support)));
      }
      continue;
    }
    std::ranges::transform(arguments, own.begin(),
                           [&](std::span<double> argument) { return argument[i]; });
    if (const std::optional<std::size_t> bad = distribution.first_invalid(own)) {
      throw fail(fmt::format("{}, but it is {:.6g}", distribution.requirement(*bad), own[*bad]));
    }
    if (values[i] = distribution.draw(rng, own.data()); std::isnan(values[i])) {
      throw fail("no value is possible between the bounds");
    }
  }
}

Vector Simulator::in_original_units(const Step& step) {
  const std::span<double> drawn = machine_[step.statement.value];
  Vector values(drawn.begin(), drawn.end());
  const std::vector<Transform>& transforms =
      record_.data.columns.at(step.statement.name)[0].transforms;
  for (std::size_t i = transforms.size(); i-- > 0;) {
    const Indices levels =
        levels_along(record_.model, record_.data, row_dimension, transforms[i].factor);
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = transforms[i].invert(values[row], levels[row]);
    }
  }
  return values;
}

Simulator::Draw Simulator::draw(Rng& rng) {
  Draw result{{}, std::vector<Vector>(censorings_.size())};
  for (std::size_t number = 0; number < steps_.size(); ++number) {
    run(number, rng);
    if (const std::optional<std::size_t> likelihood = steps_[number].likelihood) {
      Vector& values = result.responses[*likelihood] = in_original_units(steps_[number]);
      for (std::size_t row = 0; row < values.size(); ++row) {
        values[row] = censorings_[*likelihood](values[row], row);
      }
    }
  }
  machine_.run(steps_.size());
  for (const ir::Expr quantity : saved_) {
    std::ranges::copy(machine_[quantity], std::back_inserter(result.elements));
  }
  return result;
}

}  // namespace cenote
