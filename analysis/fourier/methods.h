#pragma once

#include "analysis/fourier/fourier.h"
#include "analysis/fourier/survey.h"

/// The two methods, and what they share.
namespace cenote::fourier {

/// One call of `learn`.
struct Study {
  const System& system;
  const Options& options;
  Survey survey;

  Result result(Spectrum spectrum, const Errors& errors,
                std::optional<Certificate> certificate) const;

  /// Measures all that is left, and transforms it.
  Result measure_all();

  /// A UserError unless the range is known beforehand, as any certificate from samples needs it.
  Range known_range() const;
};

Result learn_progressively(Study& study);
Result learn_by_regression(Study& study);

}  // namespace cenote::fourier
