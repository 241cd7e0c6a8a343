#pragma once

#include <functional>
#include <span>

#include "cenote/compiler/ir/node.h"

namespace cenote::ir {

/// An element-by-element operation, on numbers.
double compute(Op op, std::span<const double> operands);

/// A small expression of a value and some arguments, all scalars, that runs without compiling.
class Formula {
 public:
  Formula(std::size_t arguments,
          const std::function<Expr(Expr value, const Exprs& arguments)>& build);

  double operator()(double value, const double* arguments) const;

 private:
  struct Step {
    Op op;
    std::vector<std::size_t> operands;
    std::size_t result;
  };

  std::size_t arguments_;
  std::vector<double> registers_;  // the value, the arguments, then literals and results
  std::vector<Step> steps_;
  std::size_t result_;
};

}  // namespace cenote::ir
