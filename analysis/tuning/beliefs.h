#pragma once

#include "analysis/tuning/goal.h"
#include "analysis/tuning/surrogate.h"

namespace cenote::tuning {

/// The runs of one configuration in one setting.
struct Tally {
  std::size_t successes = 0;
  std::size_t failures = 0;   // timeouts among them
  std::vector<double> means;  // of each outcome, over the successes
};

using History = std::map<Configuration, Tally>;

History history_of(const std::vector<Run>& runs);

/// A choice of the options for all the settings of one group, and what is believed of it.
struct Contender {
  /// In each setting of the group; those that are not measured come first, the least known first.
  std::vector<Configuration> configurations;
  std::size_t unmeasured = 0;
  /// For each draw: the objective's mean over the settings, on its Scale, and signed so that less
  /// is better; and whether the conditions hold in every setting.
  std::vector<double> costs;
  std::vector<bool> holds;
  double mean_cost = 0;
  double chance_to_hold = 0;
  double chance_to_work = 1;
  bool has_succeeded = false;
  bool has_failed = false;
  bool has_broken_a_condition = false;
};

/// Fits of the outcomes that a goal reads, and of which runs fail.
class Beliefs {
 public:
  /// Some run must have succeeded. `reach` is as for a Surrogate.
  Beliefs(const Space& space, const CheckedGoal& goal, const Model& model,
          const std::vector<Run>& runs, const std::vector<Configuration>& reach,
          const FitOptions& options);

  const Scale& scale() const { return outcomes_[0]->scale(); }

  /// Fills in all but their configurations. Each call compiles, so few are quicker than many.
  void judge(const std::vector<Contender*>& contenders) const;

 private:
  struct Predicted {
    std::vector<OutcomeDraws> outcomes;
    OutcomeDraws failures;
  };

  void judge(Contender& contender, const Predicted& predicted, std::size_t first_row) const;
  double chance_to_work(const Configuration& configuration, std::span<const double> failures) const;
  bool is_short_of_any_failure(const Configuration& success, const Configuration& other) const;
  void judge_conditions(Contender& contender, const Configuration& configuration,
                        const Predicted& predicted, std::size_t row) const;

  const Space& space_;
  const CheckedGoal& goal_;
  History history_;
  std::vector<std::unique_ptr<Surrogate>> outcomes_;  // of those that the goal reads
  std::unique_ptr<Surrogate> failures_;
};

}  // namespace cenote::tuning
