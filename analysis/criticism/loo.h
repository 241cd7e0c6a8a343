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
  /// 0 for a row that has no term, whose elpd is then 0.
  std::vector<std::uint8_t> has_term;
};

Loo leave_one_out(const Posterior& fit, std::size_t threads);

}  // namespace cenote
