#pragma once

#include <memory>

#include "math/random.h"
#include "measure/space.h"

namespace CaDiCaL {  // NOLINT(readability-identifier-naming)
class Solver;
}

namespace cenote::tuning {

/// Variables that requirements tie together, with those requirements; all by their positions.
struct Cluster {
  std::vector<std::size_t> variables;
  std::vector<std::size_t> requirements;
};

/// Meets a cluster's requirements by a SAT solver, where chance would take too long.
class ClusterSolver {
 public:
  /// Arithmetic on too many combinations of values is a UserError.
  ClusterSolver(const Space& space, Cluster cluster);
  ClusterSolver(const ClusterSolver&) = delete;
  ClusterSolver& operator=(const ClusterSolver&) = delete;
  ~ClusterSolver();

  /// Changes few of its options until it is valid. False if none is valid in its settings.
  bool repair(Configuration& configuration, Rng& rng);

  /// Requirements that cannot all hold in any setting, and of which none is to spare. Empty if all
  /// can hold.
  std::vector<std::size_t> conflict();

 private:
  /// Each value that a term can have, with a literal that is true if it has that value.
  using Term = std::vector<std::pair<Value, int>>;

  void encode(const Condition& requirement, int is_required);
  Term combine(Condition::Operation operation, const Term& left, const Term& right,
               const Condition& requirement);
  void add_clause(std::initializer_list<int> literals);
  bool is_satisfiable(const std::vector<int>& assumed);

  const Space& space_;
  Cluster cluster_;
  std::unique_ptr<CaDiCaL::Solver> solver_;
  std::map<std::size_t, Term> terms_;  // of the variables
  std::vector<int> switches_;          // one turns on each requirement
  int last_literal_ = 0;
  std::size_t clauses_ = 0;
};

}  // namespace cenote::tuning
