#include "workflow/predict/interpreter.h"

#include <algorithm>
#include <set>

#include "compiler/ir/graph.h"
#include "support/memory.h"

namespace cenote {
namespace {

using ir::Expr;
using ir::Op;

/// A sum of products of parameters and data reads both factors itself, so no product is stored.
ir::Exprs operands_of(Expr node, const Interpreter::RoutineOf& routine_of) {
  if (node->op == Op::Argument) {
    return routine_of(node).operands;
  }
  if (node->op == Op::Reduce && node->operands[0]->op == Op::Multiply) {
    const ir::Exprs& factors = node->operands[0]->operands;
    if (factors[0]->varies() != factors[1]->varies()) {
      return factors[0]->varies() ? factors : ir::Exprs{factors[1], factors[0]};
    }
  }
  return node->operands;
}

ir::Exprs nodes_to_evaluate(const ir::Exprs& roots, const Interpreter::RoutineOf& routine_of) {
  ir::ExprSet seen(roots.begin(), roots.end());
  ir::Exprs nodes(seen.begin(), seen.end());
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const Expr operand : operands_of(nodes[next], routine_of)) {
      if (seen.insert(operand).second) {
        nodes.push_back(operand);
      }
    }
  }
  std::ranges::sort(nodes, {}, [](Expr node) { return node->id; });
  return nodes;
}

}  // namespace

Interpreter::Interpreter(const Posterior& fit, const ir::Exprs& roots, ir::Axis row,
                         const RoutineOf& routine_of, std::size_t batch, std::uint64_t seed)
    : fit_(fit), row_axis_(row), seed_(seed), repeated_(batch), draws_(batch) {
  const ir::Exprs nodes = nodes_to_evaluate(roots, routine_of);
  double places = 0;
  for (const Expr node : nodes) {
    places += static_cast<double>(size_of(node->domain() - ir::Axes{row}));
  }
  require_memory(places * (batch + 2) * sizeof(double), "evaluating the model");

  std::unordered_map<Expr, std::size_t> position;
  for (const Expr node : nodes) {
    Step step = step_for(node, operands_of(node, routine_of), position);
    step.routine = node->op == Op::Argument ? &routine_of(node) : nullptr;
    if (is_by_row(step)) {
      by_row_.push_back(steps_.size());
    }
    position[node] = steps_.size();
    steps_.push_back(std::move(step));
  }
  for (const Expr root : roots) {
    roots_.push_back(position.at(root));
  }
  allocate();
}

Interpreter::Step Interpreter::step_for(
    Expr node, const ir::Exprs& operands,
    const std::unordered_map<Expr, std::size_t>& position) const {
  ensure(node->op != Op::Call && (node->op == Op::Gather || node->maps.empty()),
         "a model as written has no primitive and no scatter");
  const ir::Axes row{row_axis_};
  const ir::Axes domain = node->domain() - row;
  Step step{node, node->varies() ? draws_.size() : 1};
  step.cells.resize(size_of(node->axes - row));
  for (const Expr operand : operands) {
    step.operands.push_back(position.at(operand));
    step.reads.push_back(ir::elements_read(operand->axes - row, node->maps, domain));
  }
  if (node->op == Op::Reduce) {
    step.writes = ir::elements_read(node->axes - row, {}, domain);
  }
  if (node->op == Op::Gather) {
    step.row_offsets = ir::Offsets(operands[0]->axes - row, node->maps, row_axis_);
  }
  if (has(node->summed, row_axis_)) {
    step.inner = steps_by_row_under(step);
  }
  return step;
}

std::vector<std::size_t> Interpreter::steps_by_row_under(const Step& sum) const {
  std::set<std::size_t> found;
  std::vector<std::size_t> waiting = sum.operands;
  while (!waiting.empty()) {
    const std::size_t next = waiting.back();
    waiting.pop_back();
    if (is_by_row(steps_[next]) && found.insert(next).second) {
      std::ranges::copy(steps_[next].operands, std::back_inserter(waiting));
    }
  }
  return {found.begin(), found.end()};
}

/// A gather has no memory: its cells are its operand's.
void Interpreter::allocate() {
  std::size_t size = 0;
  for (Step& step : steps_) {
    for (std::size_t i = 0; step.node->op != Op::Gather && i < step.cells.size(); ++i) {
      step.cells[i] = size;
      size += step.width;
    }
  }
  memory_.resize(size);
}

Vector Interpreter::read(const LabelledShape& shape) const {
  if (std::ranges::adjacent_find(draws_, [](auto a, auto b) { return b != a + 1; }) ==
      draws_.end()) {
    return fit_.read_draws(shape, draws_[0], draws_.size());
  }
  Vector values;
  for (const std::size_t draw : draws_) {
    std::ranges::copy(fit_.read_draws(shape, draw, 1), std::back_inserter(values));
  }
  return values;
}

void Interpreter::load(std::size_t first, std::size_t stride) {
  for (std::size_t i = 0; i < draws_.size(); ++i) {
    draws_[i] = std::min((first + i) * stride, fit_.all_draws() - 1);
  }
  noise_ = 0;
  for (Step& step : steps_) {
    if (step.routine != nullptr && step.routine->stored != nullptr) {
      step.stored = read(*step.routine->stored);
    }
    if (is_by_row(step)) {
      continue;
    }
    if (!has(step.node->summed, row_axis_)) {
      row_ = 0;
      evaluate(step);
      continue;
    }
    std::fill_n(memory_.data() + (step.cells.empty() ? 0 : step.cells[0]),
                step.cells.size() * step.width, 0);
    for (row_ = 0; row_ < row_axis_.extent; ++row_) {
      for (const std::size_t inner : step.inner) {
        evaluate(steps_[inner]);
      }
      add_terms(step);
    }
  }
}

void Interpreter::run(std::size_t row, std::size_t noise) {
  row_ = row;
  noise_ = noise;
  for (const std::size_t step : by_row_) {
    evaluate(steps_[step]);
  }
}

std::span<const double> Interpreter::operator[](std::size_t root) {
  const std::span<const double> values = cell(steps_[roots_[root]], 0);
  if (values.size() == repeated_.size()) {
    return values;
  }
  std::ranges::fill(repeated_, values[0]);
  return repeated_;
}

ir::BatchOperand Interpreter::operand(const Step& step, std::size_t which,
                                      std::size_t place) const {
  const Step& source = steps_[step.operands[which]];
  return {&memory_[source.cells[step.reads[which][place]]], source.width > 1 ? 1U : 0U};
}

void Interpreter::take_operands(const Step& step, std::size_t element) {
  taken_.resize(step.operands.size());
  given_.resize(step.operands.size());
  for (std::size_t k = 0; k < taken_.size(); ++k) {
    taken_[k] = operand(step, k, element);
  }
}

std::span<const double> Interpreter::operands_in(std::size_t draw) {
  for (std::size_t k = 0; k < taken_.size(); ++k) {
    given_[k] = taken_[k][draw];
  }
  return given_;
}

std::span<double> Interpreter::cell(const Step& step, std::size_t element) {
  return {&memory_[step.cells[element]], step.width};
}

void Interpreter::evaluate(Step& step) {
  const std::size_t count = step.cells.size();
  switch (step.node->op) {
    case Op::Literal:
      cell(step, 0)[0] = step.node->literal;
      return;
    case Op::Constant:
      cell(step, 0)[0] = fit_.record().constants.at(step.node->name);
      return;
    case Op::Data:
      for (std::size_t i = 0; i < count; ++i) {
        memory_[step.cells[i]] = (*step.node->data)[row_ * count + i];
      }
      return;
    case Op::Argument:
      call_routine(step);
      return;
    case Op::Gather:
      gather(step);
      return;
    case Op::Reduce:
      for (std::size_t i = 0; i < count; ++i) {
        std::ranges::fill(cell(step, i), 0);
      }
      add_terms(step);
      return;
    default:
      for (std::size_t i = 0; i < count; ++i) {
        take_operands(step, i);
        ir::compute_batch(step.node->op, taken_, cell(step, i));
      }
  }
}

void Interpreter::gather(Step& step) {
  const Step& array = steps_[step.operands[0]];
  const std::size_t offset = step.row_offsets.at(row_);
  for (std::size_t i = 0; i < step.cells.size(); ++i) {
    step.cells[i] = array.cells[offset + step.reads[0][i]];
  }
}

void Interpreter::add_terms(const Step& step) {
  for (std::size_t place = 0; place < step.writes.size(); ++place) {
    const double weight = step.operands.size() == 1 ? 1 : operand(step, 1, place)[0];
    if (weight != 0) {
      math::add_scaled(cell(step, step.writes[place]), weight,
                       {operand(step, 0, place).first, step.width});
    }
  }
}

void Interpreter::call_routine(const Step& step) {
  const Routine& routine = *step.routine;
  std::optional<Rng> rng;
  if (routine.stream) {
    constexpr unsigned bits_of_a_stream = 20;
    rng.emplace(seed_, Rng::Purpose::Noise,
                ((noise_ * fit_.all_draws() + draws_[0]) << bits_of_a_stream) + *routine.stream);
  }
  const std::size_t stored_size = step.stored.size() / draws_.size();
  for (std::size_t element = 0; element < step.cells.size(); ++element) {
    const std::span<double> values = cell(step, element);
    take_operands(step, element);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::int64_t source =
          routine.source ? routine.source(row_ * step.cells.size() + element, draws_[i]) : -1;
      values[i] = source >= 0 ? step.stored[i * stored_size + source]
                              : routine.compute(operands_in(i).data(), rng ? &*rng : nullptr);
    }
  }
}

}  // namespace cenote
