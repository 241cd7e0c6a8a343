#pragma once

#include <string>

#include "math/random.h"

namespace cenote::test {

/// A table for `random_program`: unbalanced, nested and crossed factors, with repeated rows.
std::string random_table(Rng& rng);

/// A valid program of random terms, priors, functions and likelihoods. Its effects have normal
/// priors, so the density is quadratic in those that enter linearly.
std::string random_program(Rng& rng);

}  // namespace cenote::test
