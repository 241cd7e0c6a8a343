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

/// Two short series, with a factor that is a response, and gaps in `v` and in `z`.
std::string random_short_series(Rng& rng);
/// For such a table: one discrete parameter of each structure that can be summed out.
std::string random_discrete_program(Rng& rng);
/// For such a table: processes, bases, imputed cells, hurdles and responses that are labels.
std::string random_smooth_program(Rng& rng);

}  // namespace cenote::test
