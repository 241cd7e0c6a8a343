#pragma once

#include <array>
#include <functional>
#include <span>

#include "compiler/ir/node.h"

/// What each element-by-element operation means, for all that evaluates the IR without compiling.
namespace cenote::ir {

/// An element-by-element operation, on numbers.
double compute(Op op, std::span<const double> operands);

/// One operand of a batch of operations.
struct BatchOperand {
  const double* first;
  std::size_t stride;  // 1, or 0 if the whole batch has one value

  double operator[](std::size_t i) const { return first[i * stride]; }
};

/// `compute`, for each of the results.
void compute_batch(Op op, std::span<const BatchOperand> operands, std::span<double> results);

/// A small expression of a value and some arguments, all scalars, that runs without compiling.
class Formula {
 public:
  /// The formula for fixed arguments, with all that they alone decide worked out once.
  class Curve {
   public:
    Curve(const Formula& formula, const double* arguments);
    double operator()(double value);

   private:
    const Formula& formula_;
    std::vector<double> registers_;
  };

  Formula(std::size_t arguments,
          const std::function<Expr(Expr value, const Exprs& arguments)>& build);

  Curve given(const double* arguments) const { return {*this, arguments}; }
  double operator()(double value, const double* arguments) const { return given(arguments)(value); }

 private:
  struct Step {
    Op op;
    std::size_t result;
    std::size_t count;
    std::array<std::size_t, most_operands> operands;
  };

  static void run(const std::vector<Step>& steps, std::vector<double>& registers);

  std::size_t arguments_;
  std::vector<double> registers_;  // the value, the arguments, then literals and results
  std::vector<Step> steps_without_value_;
  std::vector<Step> steps_with_value_;
  std::size_t result_;
};

}  // namespace cenote::ir
