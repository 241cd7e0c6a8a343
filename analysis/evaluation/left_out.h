#pragma once

#include "analysis/criticism/checks.h"
#include "analysis/evaluation/score.h"

namespace cenote {

/// A fit's model, fitted again without some of its rows and asked for those.
struct LeftOut {
  PredictiveCheck rows;  // without replicates
  Score score;
  std::size_t fits = 0;
  std::size_t rows_a_fit = 0;
};

/// Not with lags, censoring or missing cells, or a response that is no number.
bool can_leave_rows_out(const FitRecord& record);

/// A short table is cut in five, and each part is left out in turn; of a longer one, one part is.
/// It is a UserError if there are too few rows, or if a fit would take minutes.
LeftOut predict_left_out(const Posterior& fit, std::size_t threads);

}  // namespace cenote
