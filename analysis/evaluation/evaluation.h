#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/evaluation/score.h"

namespace cenote {

/// What came of one fit. With neither a score nor a failure, it is another shard's.
struct Outcome {
  std::optional<Score> score;
  std::string failure;
};

struct Evaluation {
  /// Means over the repetitions that have a score; NaN if none has.
  struct Cell {
    std::string learner;
    double alpha;
    double pmape;
    double pmape_error;  // the standard error
    double mape;
    double coverage90;
  };

  /// Adds the cell of these repetitions, and warns of what went wrong in them.
  void add(const std::string& learner, double alpha, std::size_t rows_a_setting,
           const std::vector<Outcome>& repetitions);

  /// Fits were refused, and none has a score.
  bool has_failed() const { return refused > 0 && scored == 0; }

  std::vector<Cell> cells;
  std::vector<std::string> notes;
  std::size_t scored = 0;
  std::size_t refused = 0;
};

}  // namespace cenote
