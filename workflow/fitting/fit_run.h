#pragma once

#include "workflow/bound_model.h"
#include "workflow/fit_result.h"
#include "workflow/storage/checkpoint.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// One sampling of a bound model, whose failures it puts in the user's terms.
class FitRun {
 public:
  /// Checks the options, which must outlive it, and compiles the model if that is still to do.
  FitRun(const BoundModel& bound, const FitOptions& options);

  const FitOptions& options() const { return options_; }
  /// The options' seed, or a random one.
  std::uint64_t new_seed() const;
  Checkpoint::Run identity() const;

  std::unique_ptr<SpooledPosterior> empty_posterior(std::uint64_t seed,
                                                    const std::filesystem::path& folder) const;

  /// With a checkpoint, an interruption leaves the posterior partial; it may have no chain.
  FitResult sample(SpooledPosterior& posterior, Checkpoint* checkpoint) const;

 private:
  BoundModel bound_;
  const FitOptions& options_;
  std::shared_ptr<const CompiledModel> compiled_;
};

}  // namespace cenote
