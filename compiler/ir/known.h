#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/graph.h"

/// What the data say of an expression while compiling. A form that is cheap is chosen where they
/// show that it is also right.
namespace cenote::ir {

/// The elements of an expression of numbers and single columns; nothing for any other.
std::optional<std::vector<double>> known_values(Expr expr);

bool is_known_within(Expr expr, double least, double most);
bool is_known_to_hold(Expr expr, double value);

/// The nodes under `root` that read a logarithm which the data may make infinite.
ExprSet may_be_infinite(Expr root);

}  // namespace cenote::ir
