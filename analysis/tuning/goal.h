#pragma once

#include "analysis/decisions/pareto.h"
#include "measure/runs_file.h"
#include "measure/valid_space.h"

namespace cenote::tuning {

/// What to tune for, as a user says it.
struct Goal {
  Objective objective;
  std::vector<std::string> subject_to;
  /// A setting, each of whose labels gets a configuration of its own.
  std::string by;
};

/// Any other number of them is a UserError.
Objective the_objective(const std::vector<Objective>& objectives);

/// A goal whose names were found in a space. Any that is not there is a UserError.
struct CheckedGoal {
  CheckedGoal(const Goal& goal, const ValidSpace& valid);

  /// `outcomes` has one for each of the space's, though only those in `read` matter.
  bool is_met(const Space& space, const Configuration& configuration,
              std::span<const double> outcomes) const;
  /// The same, with the configuration's values at the start of `operands`, which it reuses.
  bool is_met(std::vector<Value>& operands, std::span<const double> outcomes) const;

  std::size_t objective;  // among the space's outcomes
  double sign;            // under which less is better
  std::vector<Condition> conditions;
  std::vector<std::size_t> read;  // the outcomes that it needs, the objective first
  std::optional<std::size_t> by;
  /// The settings that share a configuration.
  std::vector<std::vector<std::size_t>> groups;
};

}  // namespace cenote::tuning
