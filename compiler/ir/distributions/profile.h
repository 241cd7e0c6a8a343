#pragma once

#include <cmath>

#include "compiler/ir/distributions.h"

namespace cenote::ir {

/// Both belong to the interval.
struct Bounds {
  double lower = -HUGE_VAL;
  double upper = HUGE_VAL;
};

/// What the means of a distribution between bounds need, beyond its density and tails.
struct Profile {
  struct Peak {
    double place;
    double width = 1;
  };

  /// The bounds lie within the support, and hold this mass.
  struct Part {
    const double* arguments;
    Bounds bounds;
    double log_mass;
  };

  /// Of the density of the value, its logarithm or its log odds: whichever has no bounds. In each
  /// there is one peak and no pole.
  Peak (*peak)(const double* arguments);

  // Closed forms of E[x] and log E[exp(t x)]. Each is null, or not finite, where it does not serve.
  double (*mean)(const Part& part) = nullptr;
  double (*log_mean_exp)(const Part& part, double t) = nullptr;
};

/// For a proper distribution that is no composite.
const Profile& profile_of(const Distribution& whole);

}  // namespace cenote::ir
