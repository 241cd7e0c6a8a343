#pragma once

#include "compiler/passes/discrete/reading.h"

namespace cenote::passes {

/// The log weight of each path of a discrete parameter is the sum of these over its elements.
struct PathWeights {
  const Discrete* parameter;
  ir::Expr local;  // of each label of each element
  ir::Expr moves;  // in a chain: of each label, after each label of the step before
};

/// The logarithm of the sum over all paths.
ir::Expr log_sum_over_paths(const PathWeights& weights);
/// Of each label of each element.
ir::Expr log_probabilities(const PathWeights& weights);
ir::Expr drawn_path(const PathWeights& weights);

/// Each element plus all before it along its first axis; or after it.
ir::Expr running_sum(ir::Expr array, bool is_backwards);

}  // namespace cenote::passes
