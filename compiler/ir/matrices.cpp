#include "compiler/ir/matrices.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"
#include "math/dense.h"
#include "support/options.h"

namespace cenote::ir {
namespace {

namespace dense = math::dense;

/// Does the same for each of several matrices.
class MatrixPrimitive : public Primitive {
 public:
  MatrixPrimitive(std::string name, const Axes& matrices, std::vector<Axes> results)
      : matrices_(matrices),
        size_(matrices.back().extent),
        name_(std::move(name)),
        results_(std::move(results)) {}

  std::string name() const override { return name_; }
  std::vector<Axes> result_axes() const override { return results_; }
  void run(const CallFrame& frame) const override {
    for (std::size_t number = 0; number < size_of(matrices_) / (size_ * size_); ++number) {
      run_one(frame, number);
    }
  }

 protected:
  virtual void run_one(const CallFrame& frame, std::size_t number) const = 0;

  template <typename Number>
  dense::View<Number> square(Number* array, std::size_t number) const {
    return {array + number * size_ * size_, size_, size_};
  }

  Axes matrices_;
  std::size_t size_;

 private:
  std::string name_;
  std::vector<Axes> results_;
};

/// A primitive whose first operand is the points.
class KernelPrimitive : public MatrixPrimitive {
 public:
  KernelPrimitive(std::string name, const Axes& matrices, std::vector<Axes> results,
                  math::process::Kernel kernel)
      : MatrixPrimitive(std::move(name), matrices, std::move(results)),
        kernel_(std::move(kernel)) {}

 protected:
  template <typename Number>
  dense::View<Number> points(Number* array, std::size_t number) const {
    return {array + number * kernel_.coordinates() * size_, kernel_.coordinates(), size_};
  }

  math::process::Kernel kernel_;
};

/// From the points, their correlations, and the adjoint of those.
class SlopesOfCorrelations : public KernelPrimitive {
 public:
  using KernelPrimitive::KernelPrimitive;

 private:
  void run_one(const CallFrame& frame, std::size_t number) const override {
    const dense::ConstMatrix correlation = square(frame.operands[1], number);
    const dense::ConstMatrix adjoint = square(frame.operands[2], number);
    const dense::Matrix weights = square(frame.results[1], 0);
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        weights(i, j) = 0.5 * (adjoint(i, j) + adjoint(j, i)) * correlation(i, j);
      }
    }
    dense::copy(kernel_.slopes(points(frame.operands[0], number), weights),
                points(frame.results[0], number));
  }
};

class Correlations : public KernelPrimitive {
 public:
  Correlations(const Axes& matrices, const Random::Process& process)
      : KernelPrimitive("correlations", matrices, {matrices}, process.kernel),
        level_of_input_(process.level_of_input) {}

  Exprs reverse(const CallNodes& forward, const Exprs& adjoints) const override {
    const Expr given = forward.operands[0];
    const std::vector results{given->axes, memory_axes(*given->graph, size_ * size_)};
    return {call(std::make_shared<SlopesOfCorrelations>("slopes_of_correlations", matrices_,
                                                        results, kernel_),
                 {given, forward.results[0], broadcast(adjoints[0], matrices_)})[0]};
  }

 private:
  void run_one(const CallFrame& frame, std::size_t number) const override {
    const dense::Matrix correlation = square(frame.results[0], number);
    kernel_.correlate(points(frame.operands[0], number), correlation);
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        correlation(i, j) *= level_of_input_[i] == level_of_input_[j] ? 1 : 0;
      }
      correlation(i, i) += math::process::nugget;
    }
    dense::mirror(correlation);
  }

  Indices level_of_input_;
};

/// From the factor and its adjoint.
class SlopesOfCholesky : public MatrixPrimitive {
 public:
  explicit SlopesOfCholesky(const Axes& matrices)
      : MatrixPrimitive("slopes_of_cholesky", matrices, {matrices}) {}

 private:
  void run_one(const CallFrame& frame, std::size_t number) const override {
    const dense::Matrix slopes = square(frame.results[0], number);
    dense::copy(square(frame.operands[1], number), slopes);
    dense::reverse_factor(square(frame.operands[0], number), slopes);
  }
};

class Cholesky : public MatrixPrimitive {
 public:
  explicit Cholesky(const Axes& matrices) : MatrixPrimitive("cholesky", matrices, {matrices}) {}

  Exprs reverse(const CallNodes& forward, const Exprs& adjoints) const override {
    return call(std::make_shared<SlopesOfCholesky>(matrices_),
                {forward.results[0], broadcast(adjoints[0], matrices_)});
  }

 private:
  void run_one(const CallFrame& frame, std::size_t number) const override {
    dense::copy(square(frame.operands[0], number), square(frame.results[0], number));
    dense::factor(square(frame.results[0], number));
  }
};

/// Its operands are the factor, what is given and where that is known. It gives the variates that
/// the factor makes the process of.
class Whiten : public MatrixPrimitive {
 public:
  Whiten(const Axes& matrices, const Axes& vectors)
      : MatrixPrimitive("whiten", matrices, {vectors}) {}

 private:
  void run_one(const CallFrame& frame, std::size_t number) const override {
    const std::size_t first = number * size_;
    const auto known = static_cast<std::size_t>(
        std::count(frame.operands[2] + first, frame.operands[2] + first + size_, 1.0));
    std::copy_n(frame.operands[1] + first, size_, frame.results[0] + first);
    dense::solve(dense::Side::Left,
                 {{square(frame.operands[0], number).cells, known, known, size_}},
                 {frame.results[0] + first, known, 1});
  }
};

class StandardNormals : public Primitive {
 public:
  explicit StandardNormals(Axes axes) : axes_(std::move(axes)) {}

  std::string name() const override { return "standard_normals"; }
  std::vector<Axes> result_axes() const override { return {axes_}; }
  bool is_random() const override { return true; }
  void run(const CallFrame& frame) const override {
    std::generate_n(frame.results[0], size_of(axes_), [&] { return frame.rng->normal(); });
  }

 private:
  Axes axes_;
};

Expr whitened(Expr factor, Expr given, Expr is_known, const Random::Process& process) {
  const Axes matrices = factor->axes | given->axes | is_known->axes;
  const Axes vectors = matrices - Axes{process.other};
  return call(
      std::make_shared<Whiten>(matrices, vectors),
      {broadcast(factor, matrices), broadcast(given, vectors), broadcast(is_known, vectors)})[0];
}

}  // namespace

Expr correlations(Expr points, const Random::Process& process) {
  const Axes axes = points->axes | Axes{process.coordinate, process.input()};
  const Axes matrices = (axes - Axes{process.coordinate}) | Axes{process.other};
  return call(std::make_shared<Correlations>(matrices, process), {broadcast(points, axes)})[0];
}

Expr cholesky(Expr matrix, const Random::Process& process) {
  if (process.input().extent > most_inputs_of_a_factor) {
    throw UserError(
        process.name.span,
        fmt::format("'{}' has {} distinct inputs here, and the limit of an exact process is {}; "
                    "round them, take a spline, or under a normal likelihood fit with {}",
                    process.name.text, process.input().extent, most_inputs_of_a_factor,
                    option::inference.with("variational")));
  }
  const Axes matrices = matrix->axes | Axes{process.input(), process.other};
  return call(std::make_shared<Cholesky>(matrices), {broadcast(matrix, matrices)})[0];
}

Expr times_vector(Expr matrix, Expr vector, const Random::Process& process) {
  return sum({process.other}, matrix * gather(vector, {{process.input(), process.other}}));
}

Expr completed_process(Expr correlation, Expr given, Expr is_known,
                       const Random::Process& process) {
  const Expr factor = cholesky(correlation, process);
  const Expr variates =
      is_known->is_literal(0) ? given : whitened(factor, given, is_known, process);
  return select(is_known, given, times_vector(factor, variates, process));
}

Expr log_density_of_process(Expr correlation, Expr given, Expr is_known,
                            const Random::Process& process) {
  const Expr factor = cholesky(correlation, process);
  const Expr variates = whitened(factor, given, is_known, process);
  const Expr diagonal = gather(factor, {{process.other, process.input()}});
  return sum(variates->axes, zero_where_zero(is_known, unit_normal(variates) - log(diagonal)));
}

Expr standard_normals(Graph& graph, const Axes& axes) {
  // A call needs an operand, by which it finds its graph.
  return call(std::make_shared<StandardNormals>(axes), {broadcast(graph.literal(0), {})})[0];
}

}  // namespace cenote::ir
