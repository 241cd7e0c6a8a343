#include "analysis/evaluation/evaluation.h"

#include <cmath>

#include <fmt/format.h>

#include "support/moments.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {

void Evaluation::add(const std::string& learner, double alpha, std::size_t rows_a_setting,
                     const std::vector<Outcome>& repetitions) {
  Moments pmape;
  Moments mape;
  Moments coverage;
  std::vector<std::string> failures;
  std::size_t unconverged = 0;
  for (const Outcome& outcome : repetitions) {
    if (outcome.score) {
      pmape.add(outcome.score->pmape);
      mape.add(outcome.score->mape);
      coverage.add(outcome.score->coverage90);
      unconverged += outcome.score->has_converged ? 0 : 1;
      ++scored;
    } else if (!outcome.failure.empty()) {
      failures.push_back(outcome.failure);
      ++refused;
    }
  }
  const auto mean = [](const Moments& of) { return of.count() > 0 ? of.mean() : std::nan(""); };
  cells.push_back({learner, alpha, mean(pmape),
                   pmape.count() > 1 ? std::sqrt(pmape.variance() / pmape.count()) : std::nan(""),
                   mean(mape), mean(coverage)});
  const std::string cell = fmt::format("{} at alpha {:g} ({} a setting)", printable(learner), alpha,
                                       counted(rows_a_setting, "row"));
  if (!failures.empty()) {
    notes.push_back(fmt::format("warning: {} has no score in {} of {} repetitions: {}", cell,
                                failures.size(), repetitions.size(), failures[0]));
  }
  if (unconverged > 0) {
    notes.push_back(fmt::format("warning: {}: the chains disagree in {} of {} fits; try more {}",
                                cell, unconverged, pmape.count(), option::draws.name()));
  }
}

}  // namespace cenote
