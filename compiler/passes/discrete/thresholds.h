#pragma once

#include "compiler/passes/discrete/reading.h"

namespace cenote::passes {

/// For each label of each element, the sum of the terms that read it; `maps` give each row's
/// element. That takes two values of each row and running sums, and not a value for each label, if
/// the terms only ask whether the label is past a threshold, as with a change point. Nothing if
/// they do not.
ir::Expr sum_by_thresholds(const Discrete& parameter, ir::Expr terms, ir::Axis row,
                           const ir::IndexMaps& maps);

}  // namespace cenote::passes
