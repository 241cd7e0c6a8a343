#include "compiler/passes/sparse/primitives.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"
#include "math/log_determinant.h"
#include "math/sparse/gaussian.h"
#include "math/sparse/whitening.h"

namespace cenote::passes {
namespace {

using ir::Axes;
using math::sparse::Gaussian;
using math::sparse::QuadraticForm;
using math::sparse::Whitening;

class GramOfRows : public ir::Primitive {
 public:
  GramOfRows(std::shared_ptr<const QuadraticForm> form, const ir::Exprs& data,
             std::vector<FlatColumn> flat)
      : form_(std::move(form)),
        flat_(std::move(flat)),
        arrays_(data.size()),
        axes_(ir::memory_axes(*data[0]->graph, form_->gram_size())) {}

  std::string name() const override { return "sparse_gram_of_rows"; }
  std::vector<Axes> result_axes() const override { return {axes_}; }

  void run(const ir::CallFrame& frame) const override {
    const math::sparse::LinearModel::Rows& rows = form_->model().rows[0];
    std::vector<std::size_t> widths(rows.terms.size());
    std::ranges::transform(rows.terms, widths.begin(),
                           [](const auto& term) { return term.variable.by_column.size(); });
    require_independent(flat_, DesignColumns(frame.operands, widths), rows.count);
    form_->sum_rows({frame.operands, arrays_}, frame.results[0]);
  }

 private:
  std::shared_ptr<const QuadraticForm> form_;
  std::vector<FlatColumn> flat_;
  std::size_t arrays_;
  Axes axes_;
};

/// Takes the rows' Gram values, and the data of the rest.
class WholeGram : public ir::Primitive {
 public:
  WholeGram(std::shared_ptr<const QuadraticForm> form, const ir::Exprs& operands)
      : form_(std::move(form)), arrays_(operands.size() - 1), axes_(operands[0]->axes) {}

  std::string name() const override { return "sparse_gram"; }
  std::vector<Axes> result_axes() const override { return {axes_}; }

  void run(const ir::CallFrame& frame) const override {
    std::copy_n(frame.operands[0], form_->gram_size(), frame.results[0]);
    form_->add_rest({frame.operands + 1, arrays_}, frame.results[0]);
  }

 private:
  std::shared_ptr<const QuadraticForm> form_;
  std::size_t arrays_;
  Axes axes_;
};

/// Arrays of the IR that, one after another, are a vector of a kernel.
class Concatenation {
 public:
  explicit Concatenation(const ir::Exprs& arrays) {
    for (const ir::Expr array : arrays) {
      axes_.push_back(array->axes);
      sizes_.push_back(size_of(array->axes));
    }
  }

  std::size_t count() const { return axes_.size(); }

  std::vector<Axes> after(std::vector<Axes> others) const {
    others.insert(others.end(), axes_.begin(), axes_.end());
    return others;
  }

  void join(const double* const* arrays, double* vector) const {
    for (const std::size_t size : sizes_) {
      vector = std::copy_n(*arrays++, size, vector);
    }
  }

  void split(const double* vector, double* const* arrays) const {
    for (const std::size_t size : sizes_) {
      std::copy_n(vector, size, *arrays++);
      vector += size;
    }
  }

 private:
  std::vector<Axes> axes_;
  std::vector<std::size_t> sizes_;
};

/// Its first operand is the Gram values, and its first result is memory to work in.
class SparsePrimitive : public ir::Primitive {
 protected:
  SparsePrimitive(const SparseCall& call, std::size_t memory_size)
      : form(call.form),
        inputs(call.inputs),
        memory(ir::memory_axes(*call.gram->graph, memory_size)) {}

  /// If the inputs are the next operands.
  Gaussian gaussian_of(const ir::CallFrame& frame) const {
    const Gaussian gaussian(*form, frame.operands[0], frame.results[0]);
    inputs.join(frame.operands + 1, gaussian.inputs() + 1);
    return gaussian;
  }

  std::shared_ptr<const QuadraticForm> form;
  Concatenation inputs;
  Axes memory;
};

/// Takes the memory of a LogIntegral. Gives its derivative by each input.
class LogIntegralSlopes : public SparsePrimitive {
 public:
  explicit LogIntegralSlopes(const SparseCall& call)
      : SparsePrimitive(call, Gaussian::memory_size(*call.form)) {}

  std::string name() const override { return "sparse_log_integral_slopes"; }
  std::vector<Axes> result_axes() const override { return inputs.after({memory}); }

  void run(const ir::CallFrame& frame) const override {
    Gaussian::differentiate(*form, frame.operands[0], frame.operands[1], frame.results[0]);
    inputs.split(frame.results[0] + 1, frame.results + 1);
  }
};

class LogIntegral : public SparsePrimitive {
 public:
  explicit LogIntegral(const SparseCall& call)
      : SparsePrimitive(call, Gaussian::memory_size(*call.form)),
        slopes_(std::make_shared<const LogIntegralSlopes>(call)) {}

  std::string name() const override { return "sparse_log_integral"; }
  std::vector<Axes> result_axes() const override { return {memory, {}}; }

  void run(const ir::CallFrame& frame) const override {
    *frame.results[1] = gaussian_of(frame).log_integral();
  }

  ir::Exprs reverse(const ir::CallNodes& call, const ir::Exprs& adjoints) const override {
    const ir::Exprs slopes = ir::call(slopes_, {call.operands[0], call.results[0]});
    ir::Exprs by_operand{{}};
    for (std::size_t i = 0; i < inputs.count(); ++i) {
      by_operand.push_back(adjoints[1] * slopes[1 + i]);
    }
    return by_operand;
  }

 private:
  std::shared_ptr<const LogIntegralSlopes> slopes_;
};

class SparseDraws : public SparsePrimitive {
 public:
  SparseDraws(const SparseCall& call, const ir::Exprs& effects)
      : SparsePrimitive(call, Gaussian::memory_size(*call.form)), variables_(effects) {}

  std::string name() const override { return "sparse_draws"; }
  std::vector<Axes> result_axes() const override { return variables_.after({memory}); }
  bool is_random() const override { return true; }

  void run(const ir::CallFrame& frame) const override {
    variables_.split(gaussian_of(frame).draw(frame.rng), frame.results + 1);
  }

 private:
  Concatenation variables_;
};

/// Takes the forward call's memory, and the adjoints of its other results. Gives those of the
/// inputs and of the coordinates.
class UnwhitenReverse : public SparsePrimitive {
 public:
  UnwhitenReverse(const SparseCall& call, const ir::Exprs& coordinates)
      : SparsePrimitive(call, Whitening::memory_size(*call.form)), variables_(coordinates) {}

  std::string name() const override { return "sparse_unwhiten_reverse"; }
  std::vector<Axes> result_axes() const override {
    return variables_.after(inputs.after({memory}));
  }

  void run(const ir::CallFrame& frame) const override {
    const Whitening whitening(*form, frame.operands[0]);
    const Whitening::Ports ports = whitening.ports_in(frame.results[0]);
    variables_.join(frame.operands + 3, ports.variables);
    whitening.reverse(frame.operands[1], *frame.operands[2], frame.results[0]);
    inputs.split(ports.inputs + 1, frame.results + 1);
    variables_.split(ports.variables, frame.results + 1 + inputs.count());
  }

 private:
  Concatenation variables_;
};

/// Takes the inputs and the coordinates. Gives the log Jacobian and the variables.
class Unwhiten : public SparsePrimitive {
 public:
  Unwhiten(const SparseCall& call, const ir::Exprs& coordinates)
      : SparsePrimitive(call, Whitening::memory_size(*call.form)),
        variables_(coordinates),
        reverse_(std::make_shared<const UnwhitenReverse>(call, coordinates)) {}

  std::string name() const override { return "sparse_unwhiten"; }
  std::vector<Axes> result_axes() const override { return variables_.after({memory, {}}); }

  void run(const ir::CallFrame& frame) const override {
    const Whitening whitening(*form, frame.operands[0]);
    const Whitening::Ports ports = whitening.ports_in(frame.results[0]);
    inputs.join(frame.operands + 1, ports.inputs + 1);
    variables_.join(frame.operands + 1 + inputs.count(), ports.variables);
    *frame.results[1] = whitening.forward(frame.results[0]);
    variables_.split(ports.variables, frame.results + 2);
  }

  ir::Exprs reverse(const ir::CallNodes& call, const ir::Exprs& adjoints) const override {
    ir::Exprs operands{call.operands[0], call.results[0]};
    for (std::size_t i = 1; i < adjoints.size(); ++i) {
      operands.push_back(broadcast(adjoints[i], call.results[i]->axes));
    }
    ir::Exprs by_operand = ir::call(reverse_, operands);
    by_operand[0] = {};
    return by_operand;
  }

 private:
  Concatenation variables_;
  std::shared_ptr<const UnwhitenReverse> reverse_;
};

class LogDeterminants : public ir::Primitive {
 public:
  explicit LogDeterminants(Axes axes) : axes_(std::move(axes)) {}

  std::string name() const override { return "log_determinants"; }
  std::vector<Axes> result_axes() const override { return {{}, axes_}; }
  ir::Exprs reverse(const ir::CallNodes& call, const ir::Exprs& adjoints) const override {
    return {adjoints[0] * call.results[1]};
  }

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

template <typename Operation, typename... More>
ir::Exprs results_of(const SparseCall& call, const ir::Exprs& last_operands, const More&... more) {
  ir::Exprs operands{call.gram};
  operands.insert(operands.end(), call.inputs.begin(), call.inputs.end());
  operands.insert(operands.end(), last_operands.begin(), last_operands.end());
  return ir::call(std::make_shared<const Operation>(call, more...), operands);
}

}  // namespace

SparseCall sparse_call(const std::shared_ptr<const QuadraticForm>& form, const SparseModel& model) {
  ir::Exprs operands = ir::call(
      std::make_shared<const GramOfRows>(form, model.data_of_rows, model.flat), model.data_of_rows);
  operands.insert(operands.end(), model.data_of_rest.begin(), model.data_of_rest.end());
  return {form, ir::call(std::make_shared<const WholeGram>(form, operands), operands)[0],
          model.inputs};
}

ir::Expr sparse_log_integral(const SparseCall& call) {
  return results_of<LogIntegral>(call, {})[1];
}

ir::Exprs sparse_draws(const SparseCall& call, const ir::Exprs& effects) {
  const ir::Exprs results = results_of<SparseDraws>(call, {}, effects);
  return {results.begin() + 1, results.end()};
}

Unwhitened sparse_unwhiten(const SparseCall& call, const ir::Exprs& coordinates) {
  const ir::Exprs results = results_of<Unwhiten>(call, coordinates, coordinates);
  return {{results.begin() + 2, results.end()}, results[1]};
}

ir::Expr sum_of_log_determinants(ir::Expr matrices) {
  return ir::call(std::make_shared<const LogDeterminants>(matrices->axes), {matrices})[0];
}

}  // namespace cenote::passes
