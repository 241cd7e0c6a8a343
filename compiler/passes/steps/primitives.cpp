#include "compiler/passes/steps/primitives.h"

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/ir/build.h"
#include "support/error.h"

namespace cenote::passes {
namespace {

class ElementDraws : public ir::Primitive {
 public:
  ElementDraws(ir::Axes axes, std::size_t operands, ElementDraw draw)
      : axes_(std::move(axes)), operands_(operands), draw_(std::move(draw)) {
    ensure(operands <= ir::most_operands, "a draw has few operands");
  }

  std::string name() const override { return "draw_elements"; }
  std::vector<ir::Axes> result_axes() const override { return {axes_}; }
  bool is_random() const override { return true; }

  void run(const ir::CallFrame& frame) const override {
    std::array<double, ir::most_operands> given{};
    for (std::size_t i = 0, size = size_of(axes_); i < size; ++i) {
      for (std::size_t k = 0; k < operands_; ++k) {
        given[k] = frame.operands[k][i];
      }
      frame.results[0][i] = draw_(*frame.rng, given.data());
    }
  }

 private:
  ir::Axes axes_;
  std::size_t operands_;
  ElementDraw draw_;
};

class StepDraws : public ir::Primitive {
 public:
  StepDraws(math::SparseSteps walks, const StepInputs& inputs)
      : walks_(std::move(walks)), levels_(inputs.levels), steps_(inputs.steps) {}

  std::string name() const override { return "sweep_steps"; }
  std::vector<ir::Axes> result_axes() const override { return {steps_, levels_, levels_}; }
  bool is_random() const override { return true; }

  void run(const ir::CallFrame& frame) const override {
    const std::span in(frame.operands, 11);
    std::copy_n(in[10], size_of(steps_), frame.results[0]);
    walks_.sweep({{{in[0], in[1], in[2]}, {in[3], in[4], in[5]}}}, {in[6], {in[7], in[8]}, in[9]},
                 *frame.rng, {frame.results[0], frame.results[1], frame.results[2]});
  }

 private:
  math::SparseSteps walks_;
  ir::Axes levels_;
  ir::Axes steps_;
};

}  // namespace

ir::Expr draw_elements(const ir::Axes& axes, const ir::Exprs& operands, ElementDraw draw) {
  ir::Exprs arrays;
  for (const ir::Expr operand : operands) {
    arrays.push_back(broadcast(operand, axes));
  }
  return ir::call(std::make_shared<const ElementDraws>(axes, arrays.size(), std::move(draw)),
                  arrays)[0];
}

ir::Expr draw_normal(const ir::Axes& axes, ir::Expr mean, ir::Expr sd) {
  return draw_elements(axes, {mean, sd}, [](Rng& rng, const double* given) {
    return given[0] + given[1] * rng.normal();
  });
}

SweptSteps draw_steps(math::SparseSteps walks, const StepInputs& inputs) {
  ir::Exprs arrays;
  for (const auto& [precision, pull, constant] : inputs.evidence) {
    for (const ir::Expr of_levels : {precision, pull, constant}) {
      arrays.push_back(broadcast(of_levels, inputs.levels));
    }
  }
  for (const ir::Expr of_steps :
       {inputs.present, inputs.variance[0], inputs.variance[1], inputs.log_odds, inputs.labels}) {
    arrays.push_back(broadcast(of_steps, inputs.steps));
  }
  const ir::Exprs results =
      ir::call(std::make_shared<const StepDraws>(std::move(walks), inputs), arrays);
  return {results[0], results[1], results[2]};
}

}  // namespace cenote::passes
