#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/layout.h"
#include "math/random.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Where the values of an Argument come from: stored draws, or a function of other expressions.
struct Routine {
  ir::Exprs operands;  // all older than the Argument
  /// Of one element in one draw. `rng` is null unless there is a stream.
  std::function<double(const double* operands, Rng* rng)> compute;
  /// Routines with the same stream get the same random numbers.
  std::optional<std::uint64_t> stream;

  const LabelledShape* stored = nullptr;
  /// An element's number in `stored`; -1 if it is computed.
  std::function<std::int64_t(std::size_t element, std::size_t draw)> source;
};

/// Evaluates expressions of a model as written, a row at a time, for a batch of a fit's draws.
/// Unlike Replay it compiles nothing, which suits a few draws, or thousands of expressions. A copy
/// has memory of its own, for another thread.
class Interpreter {
 public:
  /// The routines must outlive the interpreter.
  using RoutineOf = std::function<const Routine&(ir::Expr argument)>;

  Interpreter(const Posterior& fit, const ir::Exprs& roots, ir::Axis row,
              const RoutineOf& routine_of, std::size_t batch, std::uint64_t seed);

  /// Takes up a batch of draws: the `first` of every `stride`-th, and those that follow. Past the
  /// fit's end, its last draw is repeated.
  void load(std::size_t first, std::size_t stride);
  /// Rows with the same `noise` get the same random numbers.
  void run(std::size_t row, std::size_t noise);

  /// The values of a root that has no axis but the row's, one for each draw of the batch.
  std::span<const double> operator[](std::size_t root);

 private:
  /// A node, whose elements along all axes but the row's are cells in memory.
  struct Step {
    ir::Expr node;
    std::size_t width = 1;  // of a cell: the batch if the node varies by draw
    std::vector<std::size_t> cells;
    std::vector<std::size_t> operands;
    std::vector<Indices> reads;  // for each operand, its cell at each place of the domain
    Indices writes;              // for a sum, its own cell at each place
    ir::Offsets row_offsets;     // for a gather, how far each row moves its reads
    const Routine* routine = nullptr;
    Vector stored;                   // the batch's draws of a parameter
    std::vector<std::size_t> inner;  // for a sum over the rows, the steps to take in each
  };

  Step step_for(ir::Expr node, const ir::Exprs& operands,
                const std::unordered_map<ir::Expr, std::size_t>& position) const;
  std::vector<std::size_t> steps_by_row_under(const Step& sum) const;
  void allocate();
  Vector read(const LabelledShape& shape) const;

  bool is_by_row(const Step& step) const { return has(step.node->axes, row_axis_); }
  ir::BatchOperand operand(const Step& step, std::size_t which, std::size_t place) const;
  void take_operands(const Step& step, std::size_t element);
  std::span<const double> operands_in(std::size_t draw);  // of those that were taken
  std::span<double> cell(const Step& step, std::size_t element);

  void evaluate(Step& step);
  void gather(Step& step);
  void add_terms(const Step& step);
  void call_routine(const Step& step);

  const Posterior& fit_;
  ir::Axis row_axis_;
  std::uint64_t seed_;
  std::vector<Step> steps_;  // operands first
  std::vector<std::size_t> by_row_;
  std::vector<std::size_t> roots_;
  Vector memory_;
  Vector repeated_;  // a root that does not vary by draw
  std::vector<ir::BatchOperand> taken_;
  Vector given_;

  std::vector<std::size_t> draws_;
  std::size_t row_ = 0;
  std::size_t noise_ = 0;
};

}  // namespace cenote
