#include <algorithm>
#include <utility>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/scale_mixture.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/pieces.h"
#include "compiler/passes/sequences/selection.h"
#include "compiler/passes/sequences/sequences.h"

namespace cenote::passes {
namespace {

using ir::Expr;

ir::Interval support_of(const ir::Random& prior) {
  return prior.distribution->interval(*prior.value->graph, prior.arguments);
}

ir::Random recurrence(const ir::Random& prior, Expr step, const ir::Random::Cycle& cycle) {
  ir::Random result{prior.name, prior.span, prior.axes, prior.value, &ir::point(), {step}};
  result.cycle = cycle;
  return result;
}

bool is_walk(const ir::Random& prior) { return prior.cycle && prior.distribution != &ir::point(); }

/// Each step is a row, in which 0 is drawn around the step's location less its value.
std::vector<ir::Random> steps_as_rows(ir::Graph& graph, const ir::Random& prior) {
  std::vector<ir::Random> likelihoods;
  const std::vector<ir::Side> sides = sides_of(prior);
  for (const ir::Side& side : sides) {
    Selection rows(prior.axes, side.holds);
    if (rows.is_empty() || side.distribution == &ir::flat()) {
      continue;
    }
    ir::Random& steps = likelihoods.emplace_back(rows(prior, side));
    for (std::size_t i = 0; i < steps.arguments.size(); ++i) {
      if (steps.distribution->arguments[i].role == ir::Role::Location) {
        steps.arguments[i] = steps.arguments[i] - steps.value;
      }
    }
    steps.name = &side == sides.data() ? name_of_steps(prior.name) : "the start of " + prior.name;
    steps.value = graph.data("zero", steps.axes, std::vector<double>(size_of(steps.axes)));
    steps.table_rows = nullptr;
  }
  return likelihoods;
}

ir::Random as_walk(const ir::Random& prior) {
  return {prior.name, prior.span, prior.axes, prior.value, &ir::walk()};
}

/// The rows are normal, and any mixing variates are sampled.
void add_as_rows(ir::Program& program, const ir::Random& prior) {
  for (ir::Random steps : steps_as_rows(*program.graph, prior)) {
    const std::string name = std::exchange(steps.name, prior.name);
    const auto [scale, mixing] = as_scale_mixture(steps);
    if (mixing) {
      program.priors.push_back(*mixing);
    }
    program.likelihoods.push_back(
        {name, prior.span, steps.axes, steps.value, &ir::normal(), {location_of(steps), scale}});
  }
  program.priors.push_back(as_walk(prior));
}

/// The variable is then a recurrence over its standardised steps, which are sampled.
void add_noncentred(ir::Program& program, const ir::Random& prior) {
  ir::Graph& graph = *program.graph;
  ir::Random unit{prior.name, prior.span, prior.axes};
  unit.value = graph.argument(unit.name, prior.axes);
  std::vector<ir::Side> sides = sides_of(prior);
  Expr value;
  for (ir::Side& side : sides) {
    const auto take = [&](ir::Role role, double standard) {
      const std::optional<std::size_t> position = side.distribution->position_of(role);
      return position ? std::exchange(side.arguments[*position], graph.literal(standard))
                      : graph.literal(standard);
    };
    const Expr location = take(ir::Role::Location, 0);
    const Expr own = location + take(ir::Role::Scale, 1) * unit.value;
    value = value ? select(side.holds, own, value) : own;
  }
  unit.distribution = sides[0].distribution;
  unit.arguments = sides[0].arguments;
  if (sides.size() > 1) {
    set_sides(unit, sides[0], sides[1]);
  }
  program.priors.push_back(unit);
  program.priors.push_back(recurrence(prior, value, *prior.cycle));
  program.notes.push_back(
      {rewrite::noncentre, true, prior.name + " is a loop over its standardised steps"});
}

/// As a term, no rewrite can take its elements for independent.
void add_centred(ir::Program& program, const ir::Random& prior) {
  const ir::Random& flat = program.priors.emplace_back(flat_between(prior, support_of(prior)));
  program.terms.push_back(total(prior.axes, prior.log_density() - flat.log_density()));
}

}  // namespace

ir::Random flat_between(const ir::Random& prior, const ir::Interval& ends) {
  const ir::Ends given{static_cast<bool>(ends.lower), static_cast<bool>(ends.upper)};
  ir::Random flat{prior.name, prior.span, prior.axes, prior.value, &truncated(ir::flat(), given)};
  for (const Expr end : {ends.lower, ends.upper}) {
    if (end) {
      flat.arguments.push_back(end);
    }
  }
  return flat;
}

ir::Program merge_sides(ir::Program program) {
  for (ir::Random& prior : program.priors) {
    const std::vector<const ir::Distribution*>& laws = prior.distribution->sides;
    if (prior.cycle || laws.empty() || laws[0] != laws[1]) {
      continue;
    }
    const std::vector<ir::Side> sides = sides_of(prior);
    prior.distribution = laws[0];
    prior.arguments = sides[0].arguments;
    for (std::size_t i = 0; i < prior.arguments.size(); ++i) {
      if (const Expr other = sides[1].arguments[i]; other != prior.arguments[i]) {
        prior.arguments[i] = select(sides[1].holds, other, prior.arguments[i]);
      }
    }
  }
  return program;
}

ir::Program add_up_increasing(ir::Program program) {
  for (ir::Random& prior : std::exchange(program.priors, {})) {
    if (!prior.increases_along) {
      program.priors.push_back(std::move(prior));
      continue;
    }
    const ir::Axis axis = *prior.increases_along;
    const Expr free = program.graph->argument(prior.name, prior.axes);
    const ir::Interval support = support_of(prior);
    const Constrained first = onto_support(prior, free);
    const Constrained later =
        onto_support(flat_between(prior, {lagged(prior.value, axis, 1), support.upper}), free);
    const Expr is_later = positions_along(*program.graph, axis);
    program.priors.push_back({free->name, prior.span, prior.axes, free, &ir::flat()});
    program.priors.push_back(
        recurrence(prior, select(is_later, later.value, first.value), {prior.name, axis}));
    program.terms.push_back(
        total(prior.axes,
              prior.log_density() + select(is_later, later.log_jacobian, first.log_jacobian)));
  }
  return program;
}

std::set<std::string> gaussian_walks(const ir::Program& program) {
  const auto is_normal = [](const ir::Side& side) { return side.distribution->is_scale_mixture; };
  std::set<std::string> names;
  for (const ir::Random& prior : program.priors) {
    if (is_walk(prior) && std::ranges::all_of(sides_of(prior), is_normal)) {
      names.insert(prior.name);
    }
  }
  return names;
}

ir::Program walks_as_rows(ir::Program program, const std::set<std::string>& names) {
  for (ir::Random& prior : program.priors) {
    if (names.contains(prior.name)) {
      std::ranges::move(steps_as_rows(*program.graph, prior),
                        std::back_inserter(program.likelihoods));
      prior = as_walk(prior);
    }
  }
  return program;
}

ir::Program open_cycles(ir::Program program, const std::set<std::string>& as_rows,
                        bool noncentres) {
  const auto has_standard_form = [](const ir::Side& side) {
    return side.distribution->is_location_scale || side.distribution == &ir::flat();
  };
  for (ir::Random& prior : std::exchange(program.priors, {})) {
    if (!is_walk(prior)) {
      program.priors.push_back(std::move(prior));
    } else if (as_rows.contains(prior.name)) {
      add_as_rows(program, prior);
    } else if (noncentres && !prior.is_imputed &&
               std::ranges::all_of(sides_of(prior), has_standard_form)) {
      add_noncentred(program, prior);
    } else {
      add_centred(program, prior);
    }
  }
  return program;
}

}  // namespace cenote::passes
