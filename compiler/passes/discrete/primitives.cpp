#include "compiler/passes/discrete/primitives.h"

#include <algorithm>
#include <array>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/primitive.h"
#include "math/hidden_chains.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// Its operands are the local weights and those of the moves. Its last result is memory to work in.
class OverPaths : public ir::Primitive {
 public:
  enum class Job { Sum, Probabilities, Draw };

  static ir::Exprs call(Job job, const PathWeights& weights) {
    const Discrete& own = *weights.parameter;
    const Expr local = broadcast(weights.local, own.prior.axes | ir::Axes{own.label});
    const Expr moves =
        weights.moves
            ? broadcast(weights.moves, weights.moves->axes | ir::Axes{own.earlier, own.label})
            : local;
    return ir::call(std::make_shared<OverPaths>(job, weights, local->axes, moves->axes),
                    {local, moves});
  }

  OverPaths(Job job, const PathWeights& weights, const ir::Axes& local, const ir::Axes& moves)
      : job_(job), codes_(weights.parameter->prior.distribution->outcomes) {
    const Discrete& own = *weights.parameter;
    const ir::Axes& elements = own.prior.axes;
    chains_ = {.states = own.label.extent, .elements = size_of(elements)};
    ir::Axes series = elements;
    if (weights.moves) {
      const ir::Axis time = own.prior.cycle.value().time;
      const ir::Axes matrices = moves - ir::Axes{own.earlier, own.label};
      series = elements - ir::Axes{time};
      chains_.matrices = size_of(matrices);
      chains_.length = time.extent;
      chains_.stride = ir::Offsets(elements, {}, time).at(1);
      chains_.matrix_of = elements_read(matrices, {}, elements);
    }
    chains_.firsts = elements_read(elements, {}, series);
    results_ = job == Job::Sum ? std::vector<ir::Axes>{{}, local, moves}
                               : std::vector(1, job == Job::Draw ? elements : local);
    results_.push_back(memory_axes(*own.codes->graph, chains_.memory_size()));
  }

  std::string name() const override {
    constexpr std::array names{"forward_algorithm", "probabilities_of_labels", "draw_labels"};
    return names[static_cast<std::size_t>(job_)];
  }
  std::vector<ir::Axes> result_axes() const override { return results_; }
  bool is_random() const override { return job_ == Job::Draw; }

  void run(const ir::CallFrame& frame) const override {
    const math::HiddenChains::Weights weights{frame.operands[0], frame.operands[1]};
    double* const memory = frame.results[results_.size() - 1];
    if (job_ == Job::Sum) {
      *frame.results[0] = chains_.sum(weights, frame.results[1], frame.results[2], memory);
    } else if (job_ == Job::Probabilities) {
      chains_.find_log_probabilities(weights, frame.results[0], memory);
    } else {
      chains_.draw(weights, codes_, *frame.rng, frame.results[0], memory);
    }
  }

  ir::Exprs reverse(const ir::CallNodes& forward, const ir::Exprs& adjoints) const override {
    return job_ == Job::Sum
               ? ir::Exprs{adjoints[0] * forward.results[1], adjoints[0] * forward.results[2]}
               : ir::Exprs();
  }

 private:
  Job job_;
  std::vector<double> codes_;
  math::HiddenChains chains_;
  std::vector<ir::Axes> results_;
};

class RunningSum : public ir::Primitive {
 public:
  RunningSum(ir::Axes axes, bool is_backwards)
      : axes_(std::move(axes)), is_backwards_(is_backwards) {}

  std::string name() const override {
    return is_backwards_ ? "running_sum_backwards" : "running_sum";
  }
  std::vector<ir::Axes> result_axes() const override { return {axes_}; }

  void run(const ir::CallFrame& frame) const override {
    const std::size_t size = size_of(axes_);
    const std::size_t stride = size / axes_[0].extent;
    double* const sums = frame.results[0];
    std::copy_n(frame.operands[0], size, sums);
    for (std::size_t i = stride; i < size; ++i) {
      if (is_backwards_) {
        sums[size - 1 - i] += sums[size - 1 - i + stride];
      } else {
        sums[i] += sums[i - stride];
      }
    }
  }

  ir::Exprs reverse(const ir::CallNodes& /*forward*/, const ir::Exprs& adjoints) const override {
    return {running_sum(broadcast(adjoints[0], axes_), !is_backwards_)};
  }

 private:
  ir::Axes axes_;
  bool is_backwards_;
};

}  // namespace

// Independent elements are summed by generated code, which works in vectors.

Expr log_sum_over_paths(const PathWeights& weights) {
  const Discrete& own = *weights.parameter;
  return weights.moves ? OverPaths::call(OverPaths::Job::Sum, weights)[0]
                       : sum(own.prior.axes, log_sum_exp(own.label, weights.local));
}

Expr log_probabilities(const PathWeights& weights) {
  return weights.moves ? OverPaths::call(OverPaths::Job::Probabilities, weights)[0]
                       : weights.local - log_sum_exp(weights.parameter->label, weights.local);
}

Expr drawn_path(const PathWeights& weights) {
  return OverPaths::call(OverPaths::Job::Draw, weights)[0];
}

Expr running_sum(Expr array, bool is_backwards) {
  return call(std::make_shared<RunningSum>(array->axes, is_backwards),
              {broadcast(array, array->axes)})[0];
}

}  // namespace cenote::passes
