#pragma once

#include "workflow/predict/predict.h"

/// The densities of the model as written, at a fit's draws.
namespace cenote {

/// Hands `take` the log likelihood of the training rows in their original units, a slice at a time.
/// Within a slice, the responses come in order. Discrete parameters are summed out, given all
/// other rows, since a drawn label remembers the row that is left out.
void for_each_log_likelihood(const Posterior& fit, std::size_t threads,
                             const std::function<void(const PredictedRows&)>& take);

/// For each draw, over all rows and responses, given all its parameters.
Vector total_log_likelihood(const Posterior& fit, std::size_t threads);

/// For each draw, of these parameters' priors.
Vector total_log_prior(const Posterior& fit, const std::vector<std::string>& parameters,
                       std::size_t threads);

}  // namespace cenote
