#pragma once

#include <string>

#include "math/random.h"

namespace cenote::test {

/// A table for `random_program`: unbalanced, nested and crossed factors, with repeated rows.
std::string random_table(Rng& rng);

/// A valid program of random terms, priors, functions and likelihoods. Its effects have normal
/// priors, so the density is quadratic in those that enter linearly.
std::string random_program(Rng& rng);

/// Series over an ordered factor, some of them short, in rows of any order.
std::string random_series(Rng& rng);
/// For such a table: walks, recurrences, lagged responses, weights and functions.
std::string random_program_of_series(Rng& rng);

}  // namespace cenote::test
