#include "compiler/passes/sparse/primitives.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"
#include "math/log_determinant.h"
#include "math/sparse/gaussian.h"

namespace cenote::passes {
namespace {

using ir::Axes;
using math::sparse::Gaussian;
using math::sparse::QuadraticForm;

class Gram : public ir::Primitive {
 public:
  Gram(std::shared_ptr<const QuadraticForm> form, const ir::Exprs& data,
       std::vector<FlatColumn> flat)
      : form_(std::move(form)),
        flat_(std::move(flat)),
        arrays_(data.size()),
        axes_(ir::memory_axes(*data[0]->graph, form_->gram_size())) {}

  std::string name() const override { return "sparse_gram"; }
  std::vector<Axes> result_axes() const override { return {axes_}; }

  void run(const ir::CallFrame& frame) const override {
    const math::sparse::LinearModel::Rows& rows = form_->model().rows[0];
    std::vector<std::size_t> widths;
    for (const auto& term : rows.terms) {
      widths.push_back(term.variable.by_column.size());
    }
    require_independent(flat_, DesignColumns(frame.operands, widths), rows.count);
    form_->compute_gram({frame.operands, arrays_}, frame.results[0]);
  }

 private:
  std::shared_ptr<const QuadraticForm> form_;
  std::vector<FlatColumn> flat_;
  std::size_t arrays_;
  Axes axes_;
};

/// Its operands are the inputs, then the Gram values. Its last result is memory to work in.
class SparsePrimitive : public ir::Primitive {
 public:
  SparsePrimitive(const SparseCall& call, std::vector<Axes> results)
      : form_(call.form), results_(std::move(results)) {
    for (const ir::Expr input : call.inputs) {
      input_sizes_.push_back(size_of(input->axes));
    }
    results_.push_back(ir::memory_axes(*call.gram->graph, Gaussian::memory_size(*form_)));
  }

  std::vector<Axes> result_axes() const override { return results_; }

 protected:
  Gaussian loaded(const ir::CallFrame& frame) const {
    Gaussian gaussian(*form_, frame.operands[input_sizes_.size()],
                      frame.results[results_.size() - 1]);
    double* next = gaussian.inputs() + 1;
    for (std::size_t i = 0; i < input_sizes_.size(); ++i) {
      next = std::copy_n(frame.operands[i], input_sizes_[i], next);
    }
    return gaussian;
  }

  /// Cuts a vector into the results from `first` on, but for the memory.
  void store(const double* vector, std::size_t first, const ir::CallFrame& frame) const {
    for (std::size_t i = first; i + 1 < results_.size(); ++i) {
      const std::size_t size = size_of(results_[i]);
      std::copy_n(vector, size, frame.results[i]);
      vector += size;
    }
  }

 private:
  std::shared_ptr<const QuadraticForm> form_;
  std::vector<Axes> results_;
  std::vector<std::size_t> input_sizes_;
};

class LogIntegral : public SparsePrimitive {
 public:
  using SparsePrimitive::SparsePrimitive;

  std::string name() const override { return "sparse_log_integral"; }
  std::optional<std::size_t> derivative_result(std::size_t operand) const override {
    return operand + 1;
  }

  void run(const ir::CallFrame& frame) const override {
    Gaussian gaussian = loaded(frame);
    *frame.results[0] = gaussian.log_integral();
    store(gaussian.derivatives() + 1, 1, frame);
  }
};

class SparseDraws : public SparsePrimitive {
 public:
  using SparsePrimitive::SparsePrimitive;

  std::string name() const override { return "sparse_draws"; }
  bool is_random() const override { return true; }

  void run(const ir::CallFrame& frame) const override {
    store(loaded(frame).draw(*frame.rng), 0, frame);
  }
};

class LogDeterminants : public ir::Primitive {
 public:
  explicit LogDeterminants(Axes axes) : axes_(std::move(axes)) {}

  std::string name() const override { return "log_determinants"; }
  std::vector<Axes> result_axes() const override { return {{}, axes_}; }
  std::optional<std::size_t> derivative_result(std::size_t /*operand*/) const override { return 1; }

  void run(const ir::CallFrame& frame) const override {
    const std::size_t width = axes_.back().extent;
    double sum = 0;
    for (std::size_t first = 0; first < size_of(axes_); first += width * width) {
      sum += math::log_determinant(width, frame.operands[0] + first, frame.results[1] + first);
    }
    *frame.results[0] = sum;
  }

 private:
  Axes axes_;
};

ir::Exprs operands_of(const SparseCall& call) {
  ir::Exprs operands = call.inputs;
  operands.push_back(call.gram);
  return operands;
}

}  // namespace

ir::Expr sparse_gram(std::shared_ptr<const QuadraticForm> form, const ir::Exprs& data,
                     std::vector<FlatColumn> flat) {
  return ir::call(std::make_shared<const Gram>(std::move(form), data, std::move(flat)), data)[0];
}

ir::Expr sparse_log_integral(const SparseCall& call) {
  std::vector<Axes> results{{}};
  for (const ir::Expr input : call.inputs) {
    results.push_back(input->axes);
  }
  return ir::call(std::make_shared<const LogIntegral>(call, results), operands_of(call))[0];
}

ir::Exprs sparse_draws(const SparseCall& call, const std::vector<Axes>& arrays) {
  ir::Exprs results =
      ir::call(std::make_shared<const SparseDraws>(call, arrays), operands_of(call));
  results.pop_back();
  return results;
}

ir::Expr sum_of_log_determinants(ir::Expr matrices) {
  return ir::call(std::make_shared<const LogDeterminants>(matrices->axes), {matrices})[0];
}

}  // namespace cenote::passes
