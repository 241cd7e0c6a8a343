#include "compiler/passes/processes/primitives.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"
#include "math/process/inducing.h"
#include "math/process/regression.h"

namespace cenote::passes {
namespace {

using math::process::Layout;

using Parts = std::shared_ptr<const std::vector<Layout>>;

const Layout& part_numbered(const Parts& parts, double number) {
  return (*parts)[static_cast<std::size_t>(number) % parts->size()];
}

/// It takes the operands of a `ProcessMarginal`, and then that one's memory.
class ProcessSlopes : public ir::Primitive {
 public:
  ProcessSlopes(Parts parts, std::vector<ir::Axes> results)
      : parts_(std::move(parts)), results_(std::move(results)) {}

  std::string name() const override { return "process_slopes"; }
  std::vector<ir::Axes> result_axes() const override { return results_; }
  void run(const ir::CallFrame& frame) const override {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      std::fill_n(frame.results[i], size_of(results_[i]), 0);
    }
    // Nothing else reads the factor, and a copy would double the memory of a fit.
    auto* const memory = const_cast<double*>(frame.operands[results_.size() + 1]);
    math::process::Regression(part_numbered(parts_, *frame.operands[results_.size()]),
                              frame.operands, memory)
        .add_slopes(static_cast<double>(parts_->size()), frame.results);
  }

 private:
  Parts parts_;
  std::vector<ir::Axes> results_;
};

/// Its last operand numbers the part. It gives the log density, and memory with the factor.
class ProcessMarginal : public ir::Primitive {
 public:
  ProcessMarginal(std::vector<Layout> parts, const ir::Exprs& operands)
      : parts_(std::make_shared<const std::vector<Layout>>(std::move(parts))),
        operands_(operands.size()) {
    std::size_t size = 0;
    for (const Layout& part : *parts_) {
      size = std::max(size, math::process::Regression::memory_size(part));
    }
    memory_ = ir::memory_axes(*operands[0]->graph, size);
    std::vector<ir::Axes> axes(operands.size());
    std::ranges::transform(operands, axes.begin(), [](ir::Expr operand) { return operand->axes; });
    slopes_ = std::make_shared<const ProcessSlopes>(parts_, axes);
  }

  std::string name() const override { return "process_marginal"; }
  std::vector<ir::Axes> result_axes() const override { return {{}, memory_}; }
  void run(const ir::CallFrame& frame) const override {
    math::process::Regression regression(part_numbered(parts_, *frame.operands[operands_]),
                                         frame.operands, frame.results[1]);
    regression.factor();
    *frame.results[0] = static_cast<double>(parts_->size()) * regression.log_density();
  }
  ir::Exprs reverse(const ir::CallNodes& forward, const ir::Exprs& adjoints) const override {
    ir::Exprs operands = forward.operands;
    operands.push_back(forward.results[1]);
    ir::Exprs slopes = call(slopes_, operands);
    for (ir::Expr& slope : slopes) {
      slope = adjoints[0] * slope;
    }
    slopes.emplace_back();
    return slopes;
  }

 private:
  Parts parts_;
  std::size_t operands_;  // of the layouts
  ir::Axes memory_;
  std::shared_ptr<const ProcessSlopes> slopes_;
};

class ProcessDraw : public ir::Primitive {
 public:
  ProcessDraw(Layout layout, bool is_inducing, std::vector<ir::Axes> results, std::size_t count)
      : layout_(std::move(layout)),
        is_inducing_(is_inducing),
        results_(std::move(results)),
        count_(count) {}

  std::string name() const override { return "process_draw"; }
  std::vector<ir::Axes> result_axes() const override { return results_; }
  bool is_random() const override { return true; }
  void run(const ir::CallFrame& frame) const override {
    if (is_inducing_) {
      draw_at_inducing_points(layout_, frame.operands, *frame.rng, count_, frame.results);
      return;
    }
    std::vector<double> memory(math::process::Regression::memory_size(layout_));
    math::process::Regression regression(layout_, frame.operands, memory.data());
    regression.factor();
    regression.draw(*frame.rng, count_, frame.results);
  }

 private:
  Layout layout_;
  bool is_inducing_;
  std::vector<ir::Axes> results_;
  std::size_t count_;
};

}  // namespace

ir::Expr log_marginal_of_processes(std::vector<Layout> parts, ir::Exprs operands, ir::Expr part) {
  const auto primitive = std::make_shared<ProcessMarginal>(std::move(parts), operands);
  operands.push_back(broadcast(part, {}));
  return call(primitive, operands)[0];
}

ir::Exprs draw_processes(Layout layout, bool is_inducing, const ir::Exprs& operands,
                         std::vector<ir::Axes> results, const ir::Axes& batch) {
  for (ir::Axes& axes : results) {
    axes = batch | axes;
  }
  return call(std::make_shared<ProcessDraw>(std::move(layout), is_inducing, std::move(results),
                                            size_of(batch)),
              operands);
}

}  // namespace cenote::passes
