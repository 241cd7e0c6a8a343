#pragma once

#include "math/columns/design.h"

namespace cenote::math::columns {

/// A column that is nearly equal to another, or to its negative, apart from a constant.
struct Twin {
  std::size_t column;
  double sign;
};

using Twins = std::vector<std::vector<Twin>>;  // by column

/// Among the `count` columns of a block that lies row by row. A column gets a few dozen at most.
Twins find_twins(std::span<const double> block, std::size_t count);

}  // namespace cenote::math::columns
