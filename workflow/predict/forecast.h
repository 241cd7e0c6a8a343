#pragma once

#include "workflow/predict/replay.h"

namespace cenote {

/// As `Replay::run` gives the arguments of the likelihoods for new rows, but for a model that is
/// sequential: from each draw it runs on through the later levels.
std::vector<Vector> forecast_arguments(const Posterior& fit, const Replay::Input& input,
                                       const Table& table, std::uint64_t seed, std::size_t stride,
                                       std::size_t threads);

/// The parameters that some expressions read, and those that the priors of their unseen elements
/// read, with the number of each element among the stored ones.
struct StoredParameter {
  const ir::Random* prior;
  std::vector<std::int64_t> source;
};
std::vector<StoredParameter> parameters_under(const ir::Exprs& roots, const ir::Program& program,
                                              const FitRecord& record, std::size_t training_rows);

}  // namespace cenote
