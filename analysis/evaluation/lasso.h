#pragma once

#include <vector>

#include "math/random.h"
#include "math/vectors.h"

namespace cenote {

struct LinearModel {
  double intercept = 0;
  Vector coefficients;

  double operator()(std::span<const double> x) const {
    return intercept + math::dot(coefficients, x);
  }
};

struct Observation {
  Vector x;
  double y;
};

/// For each penalty, from the largest down, the model with the least
/// mean(residual^2) / 2 + penalty * sum(|coefficient|).
std::vector<LinearModel> lasso_path(const std::vector<Observation>& rows, const Vector& penalties);

/// With the penalty that five-fold cross-validation chooses.
LinearModel cross_validated_lasso(std::vector<Observation> rows, Rng& rng);

}  // namespace cenote
