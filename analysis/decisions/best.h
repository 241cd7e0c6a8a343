#pragma once

#include "table/table.h"
#include "workflow/predict/predict.h"

namespace cenote {

struct BestOptions {
  bool minimise = true;
  std::size_t count = 5;  // in each group
  std::string by;
  PredictOptions predict;
  /// Conditions on the candidates' columns and on expected responses, as in "size < 1e6".
  std::vector<std::string> subject_to;
  std::vector<const Posterior*> others;  // fits of the other responses that they name
};

struct Leaders {
  struct Leader {
    std::size_t row;  // of `candidates`
    Prediction expected;
    double probability;  // of being the best of its group, among those that meet the conditions
    double probability_holds = 1;
  };

  Table candidates;             // the distinct ones
  std::vector<Leader> leaders;  // group by group, the likeliest first
  std::vector<std::string> notes;
  /// For each group that has any, the best of the fit's own rows in the candidates' settings.
  Table measured;
  bool has_conditions = false;
};

Leaders best(const Posterior& fit, const Table& candidates, const BestOptions& options = {});

}  // namespace cenote
