#pragma once

#include <set>

#include "analysis/tuning/contest.h"

namespace cenote::tuning {

/// The best configuration that was run for one group of settings.
struct Recommendation {
  std::vector<Configuration> configurations;  // in each setting of the group, in order
  Prediction objective;                       // its geometric mean over them
  double probability_holds = 1;
  bool has_broken_a_condition = false;
  /// How much better it is than the default: in percent, or else by the difference.
  std::optional<Prediction> gain;
  bool is_gain_in_percent = true;
  std::size_t unmeasured = 0;  // of its settings
  std::size_t runs = 0;
  double measured = NAN;  // the same mean, of its runs alone
};

/// One step of tuning: fits the runs so far, and weighs contenders by those fits.
class Search {
 public:
  /// Some run must have succeeded.
  Search(ValidSpace& valid, const CheckedGoal& goal, const Model& model,
         const std::vector<Run>& runs, const FitOptions& options);

  /// What to measure next. The last batch first completes the leaders in all their settings.
  std::vector<Configuration> choose(std::size_t count, bool is_last);
  /// For each group in which some run succeeded.
  std::vector<Recommendation> recommend();

 private:
  void enter_measured(const History& history);
  void enter_random(Contest& contest);
  std::vector<Configuration> reach() const;
  void close_in(Contest& contest, const std::vector<std::set<std::uint32_t>>& known);
  Beliefs fitted(const std::vector<Configuration>& reach) const;
  Recommendation recommendation(const Contest& contest, const Contender& leader,
                                const Scale& scale) const;

  ValidSpace& valid_;
  const CheckedGoal& goal_;
  const Model& model_;
  const std::vector<Run>& runs_;
  FitOptions options_;
  Rng rng_;
  std::vector<Contest> contests_;
  std::size_t entrants_a_round_;
};

}  // namespace cenote::tuning
