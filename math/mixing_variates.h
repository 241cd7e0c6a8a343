#pragma once

#include "math/random.h"

/// Exact draws of the variates that make a heavy-tailed variable normal. `z` is the variable in
/// units of its scale.
namespace cenote::math {

/// Of rate 1. It is several times quicker than Rng::gamma, whose draws a seed must go on giving.
double quick_gamma(Rng& rng, double shape);

/// The precision of Student's t, whose prior is gamma(half_freedom, half_freedom).
double student_precision_given(Rng& rng, double half_freedom, double z);

/// The variance of a Laplace variable, whose prior is exponential(1/2).
double laplace_variance_given(Rng& rng, double z);

}  // namespace cenote::math
