#pragma once

#include <set>

#include "workflow/predict/predict.h"

/// Predictions of a first response that reads others, for rows in which those are not measured.
namespace cenote {

/// The responses that the first reads, directly or through others. An optional column is none of
/// them, since its `~` only stands in for missing cells.
std::set<std::string> responses_behind_first(const Model& model);

/// Whether a response depends on a column of the table, directly or through other responses.
bool depends_on(const FitRecord& record, const std::string& response, const std::string& column);

struct Mediation {
  /// Those that follow from the model. Any other is read from the table.
  std::set<std::string> responses;
  /// Rows this far apart share their random numbers.
  std::size_t period = 1;
  /// Over about how many rows each result is averaged.
  std::size_t averaged_rows = 1;
};

/// As `predict_draws`, for the first response alone. Where that would take long, the draws are
/// thinned.
std::vector<std::string> predict_mediated(const Posterior& fit, const Table& table,
                                          const PredictOptions& options, const Mediation& mediation,
                                          const std::function<void(const PredictedRows&)>& take);

}  // namespace cenote
