#pragma once

#include "workflow/predict/predict.h"

/// How a fit sits with the rows that it was fitted to.
namespace cenote {

struct PredictiveCheck {
  std::string column;
  Vector observed;
  std::vector<Prediction> predicted;  // for each row, censored as the observed are
  std::vector<Vector> replicates;     // of all the rows

  bool covers(std::size_t row) const {
    return predicted[row].q05 <= observed[row] && observed[row] <= predicted[row].q95;
  }
  double coverage() const;
};

/// One for each response.
std::vector<PredictiveCheck> check_predictions(const Posterior& fit, std::size_t threads);

struct LevelMeans {
  struct Level {
    std::string label;
    double own;
    double fitted;
  };

  std::string factor;
  std::string column;
  std::vector<Level> levels;
};

/// For each factor. They are taken after the response's transforms, and then turned back.
std::vector<LevelMeans> level_means(const Posterior& fit, std::size_t threads);

/// For each element of a normal parameter over a factor, the variance of its standardised
/// deviation: 1 in the prior, and 0 if its data fix it (after Gelman and Pardoe, 2006).
struct Pooling {
  LabelledShape shape;
  Vector shares;
};

/// Of those parameters that have a population, and few enough elements to show.
std::vector<Pooling> pooling_factors(const Posterior& fit, std::size_t threads);

}  // namespace cenote
