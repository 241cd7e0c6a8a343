#pragma once

#include "math/regression.h"

/// What a Regression does where priors, columns and noise differ so much in scale that its batched
/// kernel would lose its digits. The results are in the same places, and take several times as
/// long. Both need the means measured from the reference, and the response alone in `misfit`.
namespace cenote::math {

/// With an offset, it leaves the folded rows' residuals in `misfit`.
double stiff_log_density(const RegressionShape& shape, const FoldedRows<const double>& folded,
                         const Regression::Memory& memory);

void draw_stiff(const RegressionShape& shape, const FoldedRows<const double>& folded,
                const Regression::Memory& memory, Rng& rng);

}  // namespace cenote::math
