#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/ir/node.h"

namespace cenote::ir {

/// A function of the language, or an operator under its symbol.
struct Function {
  std::string name;
  std::vector<std::string> arguments;
  std::function<Expr(const Exprs&)> build;
};

const Function* find_function(const std::string& name);
std::vector<std::string> function_names();

/// An operator on one operand or two.
Expr apply_operator(const std::string& symbol, const Exprs& operands);

}  // namespace cenote::ir
