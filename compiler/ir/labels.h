#pragma once

#include "compiler/ir/program.h"

/// Labels as values. Each has a number, its code, and a variable holds that.
namespace cenote::ir {

/// The code of each label along an axis.
Expr codes_along(Graph& graph, Axis axis, const std::vector<double>& codes);

/// The element of `array`, along the axis of `codes`, whose code is `value`. It is a sum that every
/// evaluator knows, unless `value` is itself the codes along another axis.
Expr pick(Expr array, Expr codes, Expr value);

/// As `rebuild`, but a `pick` is simplified if it now can be.
Expr rebuild_picks(Expr node, const Exprs& operands);

enum class LabelsBy {
  Weights,
  Scores,     // their logarithms
  CutPoints,  // a predictor, and one fewer of these than there are labels
};

/// It has one argument for each outcome.
const Distribution& of_labels(LabelsBy by, const std::vector<double>& outcomes);

/// For weights or scores. Its one argument is an array along this axis, so that its density does
/// not grow with the labels. It has a density only.
const Distribution& along_labels(LabelsBy by, const std::vector<double>& outcomes, Axis axis);

/// A statement of the second form in the first, from which values can be drawn. Any other is left.
Random with_argument_for_each_label(Random statement);

}  // namespace cenote::ir
