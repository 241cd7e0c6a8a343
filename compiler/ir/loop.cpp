#include "compiler/ir/loop.h"

#include <algorithm>
#include <array>
#include <map>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/build.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/layout.h"

namespace cenote::ir {

Loop::Loop(Form form) : form_(std::move(form)) {
  for (const std::vector<Axes>* arrays : {&form_.operands, &form_.results}) {
    for (const Axes& axes : *arrays) {
      strides_.push_back(
          {Offsets(axes, {}, form_.time).at(1), elements_read(axes, {}, form_.series)});
    }
  }
  Exprs written(form_.writes.size());
  std::ranges::transform(form_.writes, written.begin(), &Access::value);
  nodes_ = reachable(written);
}

void Loop::run(const CallFrame& frame) const {
  for (std::size_t i = 0; i < form_.results.size(); ++i) {
    std::fill_n(frame.results[i], size_of(form_.results[i]), 0);
  }
  const std::size_t levels = form_.time.extent;
  std::vector<double> values(form_.graph->size());
  for (std::size_t series = 0; series < size_of(form_.series); ++series) {
    for (std::size_t step = 0; step < levels; ++step) {
      take_step(frame, series, form_.is_reverse ? levels - 1 - step : step, values);
    }
  }
}

void Loop::take_step(const CallFrame& frame, std::size_t series, std::size_t level,
                     std::vector<double>& values) const {
  const std::size_t first_result = form_.operands.size();
  const auto element_at = [&](const Place& place) {
    const Strides& own = strides_[place.array];
    return own.start_of_series[series] + place.offset +
           own.of_time * (level - std::min(level, place.lag));
  };
  for (const auto& [value, place] : form_.reads) {
    const double* array = place.array < first_result ? frame.operands[place.array]
                                                     : frame.results[place.array - first_result];
    values[value->id] = array[element_at(place)];
  }
  std::array<double, most_operands> operands{};
  for (const Expr node : nodes_) {
    if (node->op == Op::Literal) {
      values[node->id] = node->literal;
    } else if (!node->is_leaf()) {
      std::ranges::transform(node->operands, operands.begin(),
                             [&](Expr operand) { return values[operand->id]; });
      values[node->id] = compute(node->op, std::span(operands).first(node->operands.size()));
    }
  }
  for (const auto& [value, place] : form_.writes) {
    frame.results[place.array - first_result][element_at(place)] += values[value->id];
  }
}

/// The reverse loop reads the operands, the results and the results' adjoints. It writes an adjoint
/// for each array that varies: of a result, that is what later steps add to the given one.
Exprs Loop::reverse(const CallNodes& forward, const Exprs& adjoints) const {
  Exprs arrays = forward.operands;
  arrays.insert(arrays.end(), forward.results.begin(), forward.results.end());
  const std::size_t count = arrays.size();
  for (std::size_t i = 0; i < adjoints.size(); ++i) {
    arrays.push_back(broadcast(adjoints[i], form_.results[i]));
  }
  Form back{form_.graph, form_.time, form_.series, {}, {}, form_.reads, {}, true};
  std::map<std::size_t, std::size_t> adjoint_of;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    back.operands.push_back(arrays[i]->axes);
    if (i < count && arrays[i]->varies()) {
      adjoint_of[i] = arrays.size() + back.results.size();
      back.results.push_back(arrays[i]->axes);
    }
  }
  const auto read = [&](std::size_t array, std::size_t offset) {
    back.reads.push_back({form_.graph->argument("adjoint", {}), {array, offset}});
    return back.reads.back().value;
  };
  Expr objective = form_.graph->literal(0);
  for (const auto& [value, place] : form_.writes) {
    const Expr given = read(place.array + adjoints.size(), place.offset);
    objective = objective + (given + read(adjoint_of.at(place.array), place.offset)) * value;
  }
  Exprs inputs;
  for (const auto& [value, place] : form_.reads) {
    if (adjoint_of.contains(place.array)) {
      inputs.push_back(value);
      back.writes.push_back({{}, {adjoint_of[place.array], place.offset, place.lag}});
    }
  }
  const Exprs slopes = differentiate(objective, inputs);
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    back.writes[i].value = slopes[i];
  }
  const Exprs results = call(std::make_shared<const Loop>(std::move(back)), arrays);
  Exprs by_operand(forward.operands.size());
  for (std::size_t i = 0; i < by_operand.size(); ++i) {
    by_operand[i] = adjoint_of.contains(i) ? results[adjoint_of[i] - arrays.size()] : Expr();
  }
  return by_operand;
}

}  // namespace cenote::ir
