#pragma once

#include "table/rearrange.h"
#include "workflow/predict/predict.h"

namespace cenote {

struct ContrastOptions {
  Assignment from;
  Assignment to;
  /// 0.02 asks for a ratio above 1.02, and -0.02 for one below 0.98.
  double threshold = 0;
  std::string by;
  PredictOptions predict;
};

/// "2%" or "0.02". A bare "2" is refused, since 2% is the likely meaning.
double read_threshold(std::string_view text);

struct Contrast {
  struct Group {
    std::string label;
    Prediction ratio;    // of the rows' mean expected value under `to`, to that under `from`
    double probability;  // that it is past the threshold
  };

  std::vector<Group> groups;
  std::vector<std::string> notes;
};

Contrast contrast(const Posterior& fit, const Table& rows, const ContrastOptions& options);

}  // namespace cenote
