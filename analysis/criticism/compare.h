#pragma once

#include "analysis/criticism/loo.h"

namespace cenote {

struct Comparison {
  struct Entry {
    std::string name;
    Loo loo;
    double elpd;
    double error;       // its standard error
    double difference;  // from the best
    double difference_error;
    double weight;  // by stacking
    std::size_t unreliable_rows;
  };

  std::vector<Entry> entries;  // the best first
  std::vector<std::string> notes;
};

/// Fits of different rows are a UserError.
Comparison compare(const std::vector<std::pair<std::string, const Posterior*>>& fits,
                   std::size_t threads);

/// The weights whose mixture of the predictions has the greatest elpd (Yao et al., 2018).
Vector stacking_weights(const std::vector<Vector>& elpd_by_model);

}  // namespace cenote
