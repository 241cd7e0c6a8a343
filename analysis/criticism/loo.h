#pragma once

#include "workflow/storage/posterior.h"

namespace cenote {

/// Leave-one-out cross-validation by importance sampling. A row is left out with all its responses.
struct Loo {
  Vector elpd;  // for each row, its expected log predictive density
  Vector pareto_k;
  double effective_parameters = 0;
  double greatest_reliable_k = 0;
  std::vector<std::string> warnings;
};

Loo leave_one_out(const Posterior& fit, std::size_t threads);

}  // namespace cenote
