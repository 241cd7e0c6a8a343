#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"
#include "compiler/ir/loop.h"
#include "compiler/passes/sequences/sequences.h"

namespace cenote::passes {
namespace {

using ir::Expr;

/// Writes out one step of a cycle's recurrences in scalars. All that does not depend on them is
/// computed before the loop, as an operand.
class LoopBuilder {
 public:
  explicit LoopBuilder(const std::vector<ir::Random>& states)
      : states_(states),
        form_{std::make_shared<ir::Graph>(), states[0].cycle->time, states[0].axes} {
    ir::Exprs steps;
    ir::ExprSet values;
    for (const ir::Random& state : states) {
      steps.push_back(state.arguments[0]);
      values.insert(state.value);
      form_.results.push_back(state.axes);
      form_.series = form_.series - (form_.series - state.axes);
    }
    within_ = ir::dependents(steps, values);
    within_.insert(values.begin(), values.end());
    // Series are independent, so nothing sums over their axes or reads across them.
    form_.series = form_.series - ir::Axes{form_.time};
    for (const Expr node : within_) {
      form_.series = form_.series - node->summed - targets_of(node->maps) - sources_of(node->maps);
    }
  }

  /// The value of each state.
  ir::Exprs build() {
    std::vector<ir::Loop::Access> writes;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      for_each_position(
          states_[i].axes - form_.series - ir::Axes{form_.time}, {}, [&](const Position& at) {
            writes.push_back(
                {scalar(states_[i].value, at, 0), {i, offset_of(states_[i].value, at)}});
          });
    }
    if (operands_.empty()) {
      operands_.push_back(broadcast(literal(states_[0].value, 0), {}));  // a call needs one
    }
    for (const Expr operand : operands_) {
      form_.operands.push_back(operand->axes);
    }
    for (auto [own, all] :
         {std::pair(&reads_of_states_, &form_.reads), std::pair(&writes, &form_.writes)}) {
      for (ir::Loop::Access& access : *own) {
        access.place.array += operands_.size();
        all->push_back(access);
      }
    }
    return call(std::make_shared<const ir::Loop>(std::move(form_)), operands_);
  }

 private:
  /// Along the axes within one step of one series.
  using Position = std::map<ir::Axis, std::size_t>;

  template <typename Visit>
  static void for_each_position(const ir::Axes& axes, Position at, const Visit& visit) {
    for (std::size_t element = 0; element < size_of(axes); ++element) {
      ir::for_each_stride(axes, [&](ir::Axis axis, std::size_t stride) {
        at[axis] = element / stride % axis.extent;
      });
      visit(at);
    }
  }

  static std::size_t offset_of(Expr array, const Position& at) {
    std::size_t offset = 0;
    ir::for_each_stride(array->axes, [&](ir::Axis axis, std::size_t stride) {
      offset += at.contains(axis) ? stride * at.at(axis) : 0;
    });
    return offset;
  }

  Expr scalar(Expr node, const Position& at, std::size_t lag) {
    constexpr std::size_t most_operations = 100'000;
    const std::tuple key(node->id, offset_of(node, at), has(node->axes, form_.time) ? lag : 0);
    if (!scalars_.contains(key)) {
      const Expr value =
          within_.contains(node) ? computed(node, at, lag) : from_outside(node, at, lag);
      scalars_.emplace(key, value);
    }
    if (scalars_.size() > most_operations) {
      throw UserError(states_[0].span,
                      fmt::format("one step of this recurrence has over {} operations, which is "
                                  "the limit; it ties too many elements together",
                                  most_operations));
    }
    return scalars_.at(key);
  }

  Expr read(std::vector<ir::Loop::Access>& reads, Expr array, const ir::Loop::Place& place) const {
    reads.push_back({form_.graph->argument("element", {}, array->sign), place});
    return reads.back().value;
  }

  Expr from_outside(Expr node, const Position& at, std::size_t lag) {
    if (node->op == ir::Op::Literal) {
      return form_.graph->literal(node->literal);
    }
    const auto [operand, is_new] = operand_of_.try_emplace(node, operands_.size());
    if (is_new) {
      operands_.push_back(broadcast(node, node->axes));
    }
    return read(form_.reads, node, {operand->second, offset_of(node, at), lag});
  }

  Expr computed(Expr node, const Position& at, std::size_t lag) {
    if (node->op == ir::Op::Argument) {
      const std::size_t state =
          std::ranges::find(states_, node, &ir::Random::value) - states_.begin();
      return lag == 0 ? scalar(states_[state].arguments[0], at, 0)
                      : read(reads_of_states_, node, {state, offset_of(node, at), lag});
    }
    if (node->op == ir::Op::Gather) {
      return gathered(node, at, lag);
    }
    if (node->op == ir::Op::Reduce) {
      Expr total = form_.graph->literal(0);
      for_each_position(node->summed, at, [&](const Position& inner) {
        total = total + scalar(node->operands[0], inner, lag);
      });
      return total;
    }
    ir::Exprs operands;
    for (const Expr operand : node->operands) {
      operands.push_back(scalar(operand, at, lag));
    }
    return elementwise(node->op, operands);
  }

  Expr gathered(Expr node, const Position& at, std::size_t lag) {
    Position there = at;
    for (const ir::IndexMap& map : node->maps) {
      if (map.target == form_.time) {
        const std::size_t last = form_.time.extent - 1;
        lag += last - map.at(last);
      } else if (map.source != form_.time) {
        there[map.target] = map.at(at.at(map.source));
      } else {
        throw UserError(states_[0].span,
                        "within a recurrence, a subscript cannot follow from the step; give the "
                        "nested factor's values by a definition outside the cycle");
      }
    }
    return scalar(node->operands[0], there, lag);
  }

  const std::vector<ir::Random>& states_;
  ir::Loop::Form form_;
  ir::ExprSet within_;  // the nodes that depend on a state
  ir::Exprs operands_;
  std::unordered_map<Expr, std::size_t> operand_of_;
  std::vector<ir::Loop::Access> reads_of_states_;  // by the state's number
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, Expr> scalars_;
};

}  // namespace

ir::Program solve_recurrences(ir::Program program) {
  std::map<std::string, std::vector<ir::Random>> cycles;
  for (ir::Random& prior : std::exchange(program.priors, {})) {
    (prior.distribution == &ir::point() ? cycles[prior.cycle->name] : program.priors)
        .push_back(std::move(prior));
  }
  ir::ExprMap values;
  for (const auto& [name, states] : cycles) {
    const ir::Exprs results = LoopBuilder(states).build();
    for (std::size_t i = 0; i < states.size(); ++i) {
      values[states[i].value] = results[i];
    }
  }
  return values.empty() ? std::move(program) : substitute(std::move(program), values);
}

}  // namespace cenote::passes
