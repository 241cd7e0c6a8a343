#pragma once

#include <optional>

#include "cenote/workflow/fit_file/fit_file.h"

namespace cenote {

/// Of the predictive distribution of one row, noise included, in the response's original units.
struct Prediction {
  double mean;
  double q05;
  double q50;
  double q95;
};

struct ResponsePredictions {
  std::string response;  // the model's name for it
  std::vector<Prediction> rows;
};

struct PredictOptions {
  std::optional<std::uint64_t> seed;  // the fit's, if there is none
  std::optional<std::size_t> threads;
};

struct Predictions {
  std::vector<ResponsePredictions> responses;  // one for each likelihood
  std::vector<std::string> notes;              // of labels that the fit has not seen
};

Predictions predict(const FitFile& fit, const Table& table, const PredictOptions& options = {});

}  // namespace cenote
