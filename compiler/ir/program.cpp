#include "compiler/ir/program.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/print.h"

namespace cenote::ir {

Expr Random::log_density() const {
  ensure(!distribution->is_joint(), "a joint prior is split before its density is taken");
  return distribution->summable_log_density ? distribution->summable_log_density(value, arguments)
                                            : distribution->log_density(value, arguments);
}

Expr Random::written_log_density() const {
  const Expr own = distribution->log_density(value, arguments);
  const Expr whole = correction ? own + correction : own;
  return weight ? zero_where_zero(weight, weight * whole) : whole;
}

bool Program::has_fired(const std::string& rewrite) const {
  return std::ranges::any_of(
      notes, [&](const RewriteNote& note) { return note.fired && note.rewrite == rewrite; });
}

namespace {

void add_places(Random& statement, std::vector<Expr*>& places) {
  places.push_back(&statement.value);
  for (Expr& argument : statement.arguments) {
    places.push_back(&argument);
  }
  if (statement.weight) {
    places.push_back(&statement.weight);
  }
}

void add_places(SweptRegression& sweep, std::vector<Expr*>& places) {
  std::vector<Expr*> optional{&sweep.response, &sweep.precision, &sweep.log_likelihood,
                              &sweep.coupling};
  for (SweptColumns& block : sweep.blocks) {
    optional.insert(optional.end(), {&block.mean, &block.of_column, &block.of_cell});
    for (std::optional<ColumnEffects>* level : {&block.shared, &block.local}) {
      if (*level) {
        places.insert(places.end(), {&(*level)->variables, &(*level)->sd});
        optional.push_back(&(*level)->location);
      }
    }
    for (Expr& scale : block.scales) {
      places.push_back(&scale);
    }
  }
  std::ranges::copy_if(optional, std::back_inserter(places),
                       [](const Expr* place) { return static_cast<bool>(*place); });
}

void add_places(Shortcuts& shortcuts, std::vector<Expr*>& places) {
  for (Shortcuts::Batch& batch : shortcuts.batches) {
    places.insert(places.end(), {&batch.draws, &batch.argument});
  }
  if (shortcuts.part) {
    places.push_back(&shortcuts.part);
  }
}

}  // namespace

void SweptBlock::add(Expr variable, Expr step) {
  variables.push_back(variable);
  steps.push_back(broadcast(step, variable->axes));
}

std::vector<Expr*> expressions_in(Program& program) {
  std::vector<Expr*> places;
  for (auto* statements : {&program.priors, &program.likelihoods}) {
    for (Random& statement : *statements) {
      add_places(statement, places);
    }
  }
  for (Expr& term : program.terms) {
    places.push_back(&term);
  }
  for (Requirement& requirement : program.requirements) {
    places.insert(places.end(), {&requirement.holds, &requirement.value});
  }
  for (Quantity& quantity : program.saved) {
    places.push_back(&quantity.value);
  }
  for (Centring& centring : program.centrings) {
    places.insert(places.end(), {&centring.location, &centring.log_scale, &centring.standardised});
  }
  for (StandIn& stand_in : program.stand_ins) {
    places.insert(places.end(), {&stand_in.predictor, &stand_in.slope, &stand_in.curvature});
  }
  for (Held& held : program.held) {
    places.insert(places.end(), {&held.value, &held.argument});
  }
  for (SweptBlock& block : program.blocks) {
    for (Exprs* list : {&block.variables, &block.steps, &block.terms, &block.pinning}) {
      for (Expr& expr : *list) {
        places.push_back(&expr);
      }
    }
  }
  if (program.columns) {
    add_places(*program.columns, places);
  }
  if (program.shortcuts) {
    add_places(*program.shortcuts, places);
  }
  for (Observed& likelihood : program.observed) {
    if (likelihood.location) {
      places.push_back(&likelihood.location);
    }
    for (Expr& scale : likelihood.scales) {
      places.push_back(&scale);
    }
  }
  return places;
}

Program substitute(Program program, const ExprMap& replacements) {
  const std::vector<Expr*> places = expressions_in(program);
  Exprs roots;
  roots.reserve(places.size());
  for (const Expr* place : places) {
    roots.push_back(*place);
  }
  roots = substitute(std::move(roots), replacements);
  for (std::size_t i = 0; i < places.size(); ++i) {
    *places[i] = roots[i];
  }
  return program;
}

void require_few_operations(const Graph& graph, const SourceSpan& statement) {
  constexpr std::size_t most_operations = 100'000;
  if (graph.size() > most_operations) {
    throw UserError(
        statement,
        fmt::format("with its definitions written out, the model has over {} operations by here; "
                    "subscripts and blocks of columns say the same in few",
                    most_operations));
  }
}

std::string print(const Program& program) {
  std::vector<std::pair<std::string, Expr>> roots;
  for (const auto* statements : {&program.priors, &program.likelihoods}) {
    for (const Random& statement : *statements) {
      const Distribution& distribution = *statement.distribution;
      roots.emplace_back(fmt::format("{} ~ {}", statement.name, distribution.name),
                         statement.value);
      for (std::size_t i = 0; i < statement.arguments.size(); ++i) {
        roots.emplace_back(fmt::format("  {}", distribution.arguments[i].name),
                           statement.arguments[i]);
      }
    }
  }
  for (const Expr term : program.terms) {
    roots.emplace_back("term", term);
  }
  for (const Requirement& requirement : program.requirements) {
    roots.emplace_back(requirement.message, requirement.holds);
  }
  for (const Quantity& quantity : program.saved) {
    roots.emplace_back("save " + quantity.name, quantity.value);
  }
  return print(roots);
}

}  // namespace cenote::ir
