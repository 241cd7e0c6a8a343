#pragma once

#include "table/table.h"
#include "workflow/predict/predict.h"

namespace cenote {

struct BestOptions {
  bool minimise = true;
  std::size_t count = 5;  // in each group
  std::string by;
  PredictOptions predict;
};

struct Leaders {
  struct Leader {
    std::size_t row;  // of `candidates`
    Prediction expected;
    double probability;  // of being the best of its group
  };

  Table candidates;             // the distinct ones
  std::vector<Leader> leaders;  // group by group, the likeliest first
  std::vector<std::string> notes;
  /// For each group that has any, the best of the fit's own rows in the candidates' settings.
  Table measured;
};

Leaders best(const Posterior& fit, const Table& candidates, const BestOptions& options = {});

}  // namespace cenote
