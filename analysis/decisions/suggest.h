#pragma once

#include "table/table.h"
#include "workflow/predict/predict.h"

namespace cenote {

struct Suggestions {
  struct Suggestion {
    std::size_t row;  // of `candidates`
    double gain;  // the share of all candidates' variance that it removes, after those before it
  };

  Table candidates;  // the distinct ones, in every setting if they named none
  std::vector<Suggestion> batch;
  std::vector<std::string> notes;
};

inline constexpr std::size_t default_suggestions = 10;

/// The measurements that most reduce the posterior variance of all candidates' expected values, on
/// the model's scale. Each is chosen as if those before it were measured, so none repeats another.
Suggestions suggest(const Posterior& fit, const Table& candidates, std::size_t count,
                    const PredictOptions& options = {});

}  // namespace cenote
