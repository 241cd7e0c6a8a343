#pragma once

#include "analysis/decisions/best.h"
#include "analysis/decisions/pareto.h"
#include "measure/space.h"

/// A space in place of a table of candidates.
namespace cenote {

/// All its valid configurations, or else a random few thousand, as the table's notes then say.
/// Those with a label that one of the fits never saw are left out.
Table candidates_in(const tuning::Space& space, const std::vector<const Posterior*>& fits,
                    std::uint64_t seed = 0);

/// Where they are only some, the search goes on around the leaders. Unless `by` is given, the
/// answer is for each label of the space's first setting.
Leaders best(const Posterior& fit, const tuning::Space& space, BestOptions options);

/// Likewise for each label of its first setting.
ParetoFront pareto(const std::vector<const Posterior*>& fits, const tuning::Space& space,
                   const std::vector<Objective>& objectives, const std::string& by,
                   const PredictOptions& options = {});

}  // namespace cenote
