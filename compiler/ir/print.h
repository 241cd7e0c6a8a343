#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/node.h"

namespace cenote::ir {

std::string name_of(Op op);

/// One line for each node that the roots need, then a line for each root.
std::string print(const std::vector<std::pair<std::string, Expr>>& roots);

}  // namespace cenote::ir
