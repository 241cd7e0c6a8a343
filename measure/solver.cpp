#include "measure/solver.h"

#include <algorithm>
#include <bit>

#include <cadical.hpp>
#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"

namespace cenote::tuning {

// No clause forbids a term two values at once. The values of its operands force its true one, and
// any other only forbids more.
ClusterSolver::ClusterSolver(const Space& space, Cluster cluster)
    : space_(space), cluster_(std::move(cluster)), solver_(std::make_unique<CaDiCaL::Solver>()) {
  solver_->set("quiet", 1);
  solver_->set("phase", 0);
  for (const std::size_t position : cluster_.variables) {
    const Variable& variable = space.variables[position];
    for (std::uint32_t choice = 0; choice < variable.choices().size(); ++choice) {
      terms_[position].emplace_back(variable.value(choice), ++last_literal_);
      solver_->add(last_literal_);
    }
    solver_->add(0);
  }
  for (const std::size_t position : cluster_.requirements) {
    encode(space.requirements[position], switches_.emplace_back(++last_literal_));
  }
}

ClusterSolver::~ClusterSolver() = default;

void ClusterSolver::encode(const Condition& requirement, int is_required) {
  std::vector<Term> terms;
  for (const Condition::Node& node : requirement.nodes()) {
    if (node.operation == Condition::Operation::Constant) {
      terms.push_back({{{node.number, node.label}, is_required}});
    } else if (node.operation == Condition::Operation::Name) {
      terms.push_back(terms_.at(node.left));
    } else {
      terms.push_back(combine(node.operation, terms[node.left], terms[node.right], requirement));
    }
  }
  for (const auto& [value, literal] : terms.back()) {
    if (value.number == 0) {
      add_clause({-is_required, -literal});
    }
  }
}

ClusterSolver::Term ClusterSolver::combine(Condition::Operation operation, const Term& left,
                                           const Term& right, const Condition& requirement) {
  constexpr std::size_t most_clauses = 5'000'000;
  clauses_ += left.size() * right.size();
  if (clauses_ > most_clauses) {
    throw UserError(fmt::format(
        "{}: random configurations hardly ever meet the requirements, and {} has too many "
        "combinations of values to solve; give its ranges a step",
        printable(space_.origin), quote(requirement.text())));
  }
  Term term;
  std::map<std::uint64_t, int> literal_of;
  for (const auto& [first, first_literal] : left) {
    for (const auto& [second, second_literal] : right) {
      const double result = Condition::apply(operation, first, second);
      int& literal = literal_of[std::bit_cast<std::uint64_t>(result)];
      if (literal == 0) {
        literal = term.emplace_back(Value{result}, ++last_literal_).second;
      }
      add_clause({-first_literal, -second_literal, literal});
    }
  }
  return term;
}

void ClusterSolver::add_clause(std::initializer_list<int> literals) {
  for (const int literal : literals) {
    solver_->add(literal);
  }
  solver_->add(0);
}

bool ClusterSolver::is_satisfiable(const std::vector<int>& assumed) {
  constexpr int most_conflicts = 300'000;
  constexpr int satisfiable = 10;
  for (const int literal : assumed) {
    solver_->assume(literal);
  }
  solver_->limit("conflicts", most_conflicts);
  const int answer = solver_->solve();
  if (answer == 0) {
    throw UserError(fmt::format("{}: the requirements around {} are too hard to solve",
                                printable(space_.origin),
                                quote(space_.requirements[cluster_.requirements[0]].text())));
  }
  return answer == satisfiable;
}

bool ClusterSolver::repair(Configuration& configuration, Rng& rng) {
  std::vector<int> assumed = switches_;
  std::vector<int> wishes;
  for (const auto& [position, term] : terms_) {
    (position < space_.settings ? assumed : wishes).push_back(term[configuration[position]].second);
  }
  const std::size_t fixed = assumed.size();
  rng.shuffle(wishes);
  assumed.insert(assumed.end(), wishes.begin(), wishes.end());
  while (!is_satisfiable(assumed)) {
    const auto earliest = assumed.rend() - static_cast<std::ptrdiff_t>(fixed);
    const auto at_fault =
        std::find_if(assumed.rbegin(), earliest, [&](int wish) { return solver_->failed(wish); });
    if (at_fault == earliest) {
      return false;
    }
    assumed.erase(std::prev(at_fault.base()));
  }
  for (const auto& [position, term] : terms_) {
    while (solver_->val(term[configuration[position]].second) < 0) {
      configuration[position] = (configuration[position] + 1) % term.size();
    }
  }
  return true;
}

std::vector<std::size_t> ClusterSolver::conflict() {
  if (is_satisfiable(switches_)) {
    return {};
  }
  std::vector<std::size_t> needed;
  std::vector<int> kept = switches_;
  for (std::size_t i = 0; i < switches_.size(); ++i) {
    std::erase(kept, switches_[i]);
    if (is_satisfiable(kept)) {
      kept.push_back(switches_[i]);
      needed.push_back(cluster_.requirements[i]);
    }
  }
  return needed;
}

}  // namespace cenote::tuning
