#pragma once

#include "analysis/effects/influence_draws.h"
#include "analysis/effects/option_change.h"
#include "workflow/predict/predict.h"

namespace cenote {

/// Values for some of the table's columns, in original units.
using Scenario = std::map<std::string, double>;

/// With the option at this value, and its siblings off.
Scenario scenario_of(const OptionChange& option, double value);

/// A fit's expected values under scenarios, averaged over a sample of its rows. It asks for
/// nothing but predictions, and so serves any model.
class Scenarios {
 public:
  struct Plan {
    std::size_t scenarios;          // how many will be run; the more, the fewer rows each gets
    std::string factor;             // each of its levels is a group; without one, all rows are
    bool has_unseen_group = false;  // a last one, if the model can predict for a new level
    double most_predictions = 1e5;
  };

  /// For each draw, of one group under one scenario.
  struct Means {
    Vector of_values;
    Vector of_logarithms;
  };

  Scenarios(const Posterior& fit, const Plan& plan);

  /// For each scenario, the means of each group.
  std::vector<std::vector<Means>> run(const std::vector<Scenario>& scenarios,
                                      PredictOptions options) const;

  /// Throws the UserError that `run` would, if the fit cannot predict.
  void require_predictions() const;
  bool has_unseen_group() const { return has_unseen_group_; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void take_rows_of_each_level(const Plan& plan, std::size_t each);
  void put_rows_in_each_level(const Plan& plan, std::size_t each);
  std::vector<std::size_t> sample_of(std::vector<std::size_t> rows, std::size_t most);
  bool can_predict() const;
  Table table_under(std::span<const Scenario> scenarios) const;

  const Posterior& fit_;
  ModelData rows_;
  Indices group_of_row_;
  bool has_unseen_group_ = false;
  std::vector<std::string> notes_;
};

/// From one scenario to another: in percent, or in the response's units.
InfluenceDraws::Draws change_between(const Scenarios::Means& before, const Scenarios::Means& after,
                                     bool is_percent);

/// As `for_each_change` in prediction_changes.h, for a model that it cannot interpret.
std::vector<std::string> for_each_change_by_scenarios(const Posterior& fit,
                                                      const std::string& factor, bool is_percent,
                                                      const std::vector<OptionChange>& changes,
                                                      const InfluenceRequest& request,
                                                      const VisitInfluence& visit);

}  // namespace cenote
