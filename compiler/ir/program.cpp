#include "compiler/ir/program.h"

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/print.h"

namespace cenote::ir {

Expr Random::log_density() const {
  return distribution->summable_log_density ? distribution->summable_log_density(value, arguments)
                                            : distribution->log_density(value, arguments);
}

Expr Random::written_log_density() const {
  const Expr own = distribution->log_density(value, arguments);
  return correction ? own + correction : own;
}

Program substitute(Program program, const ExprMap& replacements) {
  std::vector<Expr*> places;
  for (auto* statements : {&program.priors, &program.likelihoods}) {
    for (Random& statement : *statements) {
      places.push_back(&statement.value);
      for (Expr& argument : statement.arguments) {
        places.push_back(&argument);
      }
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

  Exprs roots;
  for (const Expr* place : places) {
    roots.push_back(*place);
  }
  roots = substitute(std::move(roots), replacements);
  for (std::size_t i = 0; i < places.size(); ++i) {
    *places[i] = roots[i];
  }
  return program;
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
