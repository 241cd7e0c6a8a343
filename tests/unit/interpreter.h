#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/ir/program.h"

namespace cenote::test {

using Values = std::vector<double>;
using ValuesByName = std::map<std::string, Values>;

/// Evaluates the IR one node and one element at a time: the oracle for passes and generated code.
class Interpreter {
 public:
  /// `leaves` has each argument and constant by name.
  explicit Interpreter(ValuesByName leaves) : leaves_(std::move(leaves)) {}

  const Values& operator()(ir::Expr root);

  /// The sum of a program's `~` statements as they stand.
  double log_density(const ir::Program& program);

 private:
  Values evaluate(ir::Expr node);
  void run_call(ir::Expr call);

  ValuesByName leaves_;
  std::unordered_map<ir::Expr, Values> values_;
  std::unordered_map<ir::Expr, std::vector<Values>> results_;
};

}  // namespace cenote::test
