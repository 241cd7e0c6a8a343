#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "support/numbers.h"

namespace cenote {

enum class Redundancy {
  None,
  Constant,
  Default,    // of a group of columns of which exactly one is on
  Dependent,  // a constant and the other columns reproduce it exactly
};

struct ColumnVerdict {
  Redundancy reason = Redundancy::None;
  /// A redundant column is this, plus some other columns times their weights.
  double intercept = 0;
  std::map<std::size_t, double> weights;
};

/// What `drop_redundant` makes of each column. Of a dependent set, the first by name goes.
std::vector<ColumnVerdict> find_redundant(const std::vector<std::string>& names,
                                          const std::vector<Numbers>& columns);

}  // namespace cenote
