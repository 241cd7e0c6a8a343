#include "workflow/sampling/diagnose.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "compiler/check/check.h"
#include "compiler/codegen/executable.h"
#include "compiler/ir/build.h"
#include "compiler/ir/labels.h"
#include "compiler/lower.h"
#include "compiler/passes/discrete/discrete.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/sequences/sequences.h"
#include "runtime/first_point.h"
#include "support/text.h"

namespace cenote {
namespace {

using ir::Expr;

/// The model's requirements, then that each statement has a finite density.
std::vector<ir::Requirement> conditions_of(const ir::Program& program) {
  std::vector<ir::Requirement> conditions = program.requirements;
  // What the data alone break comes first, since it is the fault at every point.
  std::ranges::stable_partition(
      conditions, [](const ir::Requirement& condition) { return !condition.holds->varies(); });
  for (const auto* statements : {&program.priors, &program.likelihoods}) {
    for (const ir::Random& statement : *statements) {
      const auto require_finite = [&](Expr value, const std::string& what, ir::Ends but = {}) {
        const Expr infinity = literal(value, std::numeric_limits<double>::infinity());
        const Expr holds = but.lower ? less(value, infinity) : less(abs(value), infinity);
        conditions.push_back({statement.span, what + " must be finite", holds, value});
      };
      for (std::size_t i = 0; i < statement.arguments.size(); ++i) {
        if (const ir::Ends infinite = statement.distribution->arguments[i].infinite;
            !infinite.upper) {
          require_finite(statement.arguments[i], statement.distribution->describe_argument(i),
                         infinite);
        }
      }
      require_finite(statement.log_density(), "the log density of " + quote(statement.name));
    }
  }
  for (const ir::Program::Sum& sum : program.sums) {
    const Expr term = program.terms[sum.term];
    conditions.push_back({sum.span,
                          "the log density with " + quote(sum.name) + " summed out must be finite",
                          less(abs(term), literal(term, HUGE_VAL)), term});
  }
  return conditions;
}

/// Their factors would take long, so their elements are taken to be independent.
ir::Program without_large_processes(ir::Program program) {
  constexpr std::size_t many_inputs = 1000;
  for (ir::Random& prior : program.priors) {
    if (prior.process && prior.process->input().extent > many_inputs) {
      prior.distribution = &ir::normal();
      prior.arguments.resize(2);
      prior.draw_axes.clear();
    }
  }
  return program;
}

std::string place_of(const BoundModel& bound, Expr array, std::size_t element) {
  std::string place;
  for (std::size_t i = array->axes.size(); i-- > 0; element /= array->axes[i].extent) {
    const std::size_t position = element % array->axes[i].extent;
    const std::string& dimension = array->graph->name_of(array->axes[i]);
    if (dimension == row_dimension) {
      place.insert(0, " at " + bound.table().place(position));
    } else if (std::ranges::count(dimension_names(bound.model()), dimension) > 0) {
      const LabelledShape shape =
          shape_of(bound.model(), bound.data(), {.dimensions = {dimension}});
      place.insert(
          0, fmt::format(" for {} {}", dimension, quote(shape.dimensions[0].labels[position])));
    }
  }
  return place;
}

}  // namespace

void require_finite_density(const BoundModel& bound) {
  ir::Program written =
      passes::split_joint_priors(passes::solve_recurrences(passes::sum_out_discrete(
          without_large_processes(lower(bound.model(), to_dataset(bound.model(), bound.data()))))));
  written.requirements = conditions_of(written);
  auto [program, position] = passes::constrain(std::move(written));
  ir::Exprs results;
  for (ir::Requirement& condition : program.requirements) {
    const ir::Axes axes = condition.holds->axes | condition.value->axes;
    results.push_back(condition.holds = broadcast(condition.holds, axes));
    results.push_back(condition.value = broadcast(condition.value, axes));
  }
  const std::vector<codegen::Function> functions{{"requirements", results}};
  Machine machine(std::make_shared<const Executable>(program.graph, functions, position),
                  bound.constants());

  std::optional<UserError> first_fault;
  Rng rng(0);
  for (int attempt = 0; attempt < 200; ++attempt) {
    const double radius = start_radii[attempt % start_radii.size()];
    for (const Expr part : position) {
      for (double& coordinate : machine[part]) {
        coordinate = radius * (2 * rng.uniform() - 1);
      }
    }
    machine.run("requirements");
    const auto broken =
        std::ranges::find_if(program.requirements, [&](const ir::Requirement& condition) {
          return std::ranges::count(machine[condition.holds], 0.0) > 0;
        });
    if (broken == program.requirements.end()) {
      return;
    }
    if (first_fault) {
      continue;
    }
    const std::span<double> holds = machine[broken->holds];
    const std::size_t element = std::ranges::find(holds, 0.0) - holds.begin();
    const double value = machine[broken->value][element];
    first_fault.emplace(
        broken->span,
        fmt::format("{}, but it is {}{}{}", broken->message,
                    std::isnan(value) ? "undefined" : fmt::format("{:.6g}", value),
                    place_of(bound, broken->holds, element),
                    broken->holds->varies() ? ", and no starting point does better" : ""));
    if (!broken->holds->varies()) {
      break;
    }
  }
  throw UserError(*first_fault);
}

}  // namespace cenote
