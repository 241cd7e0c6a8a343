#pragma once

#include "math/process/layout.h"

namespace cenote::math::process {

/// As `Regression::draw`, at a cost that is linear in the rows. Each block is drawn at a few of its
/// inputs, and every row informs those. What they leave open of a row's value counts as its noise
/// (Snelson and Ghahramani, 2006).
void draw_at_inducing_points(const Layout& layout, const double* const* operands, Rng& rng,
                             std::size_t count, double* const* results);

}  // namespace cenote::math::process
