#include "compiler/ir/sides.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/build.h"
#include "compiler/ir/layout.h"

namespace cenote::ir {
namespace {

double valid_value(const Distribution::Argument& argument) {
  if (argument.role == Role::UpperBound || argument.range == Range::Positive ||
      argument.range == Range::Count || argument.range == Range::NonNegative) {
    return 1;
  }
  return argument.range == Range::Probability || argument.range == Range::OpenUnit ? 0.5 : 0;
}

}  // namespace

void set_sides(Random& statement, const Side& first, const Side& second) {
  const Expr flag = second.holds;
  statement.distribution = &either(*first.distribution, *second.distribution);
  statement.arguments.clear();
  for (const Side* side : {&first, &second}) {
    for (std::size_t i = 0; i < side->arguments.size(); ++i) {
      const Expr own = side->arguments[i];
      const Expr idle = literal(flag, valid_value(side->distribution->arguments[i]));
      statement.arguments.push_back(side == &first ? select(flag, idle, own)
                                                   : select(flag, own, idle));
    }
  }
  statement.arguments.push_back(flag);
}

std::vector<Side> sides_of(const Random& statement) {
  const Distribution& whole = *statement.distribution;
  if (whole.sides.empty()) {
    return {{&whole, statement.arguments, literal(statement.value, 1)}};
  }
  const std::size_t start_of_second = whole.sides[0]->arguments.size();
  const std::size_t of_flag = start_of_second + whole.sides[1]->arguments.size();
  const Expr flag = statement.arguments[of_flag];
  const Ends ends{whole.position_of(Role::LowerLimit).has_value(),
                  whole.position_of(Role::UpperLimit).has_value()};
  std::vector<Side> sides{{&censored(*whole.sides[0], ends), {}, 1 - flag},
                          {&censored(*whole.sides[1], ends), {}, flag}};
  for (std::size_t i = 0; i < of_flag; ++i) {
    const bool is_second = i >= start_of_second;
    ensure(statement.arguments[i]->op == Op::Select, "the sides are as `set_sides` left them");
    sides[is_second ? 1 : 0].arguments.push_back(
        statement.arguments[i]->operands[is_second ? 1 : 2]);
  }
  for (Side& side : sides) {
    std::ranges::copy(std::span(statement.arguments).subspan(of_flag + 1),
                      std::back_inserter(side.arguments));
  }
  return sides;
}

Expr lagged(Expr array, Axis time, std::size_t lag) {
  // No level has one so far back, and a recurrence must not read the step that it computes.
  if (lag >= time.extent) {
    return literal(array, 1);
  }
  Indices earlier(time.extent);
  std::iota(earlier.begin() + static_cast<std::ptrdiff_t>(lag), earlier.end(), 0);
  return gather(array, {array->graph->index_map(time, time, std::move(earlier))});
}

IndexMaps positions_of(Graph& graph, const Axes& array, Axis source, const Indices& elements) {
  IndexMaps maps;
  for_each_stride(array, [&](Axis axis, std::size_t stride) {
    Indices positions = elements;
    for (std::int32_t& position : positions) {
      position = static_cast<std::int32_t>(position / stride % axis.extent);
    }
    maps.push_back(graph.index_map(axis, source, std::move(positions)));
  });
  return maps;
}

Expr positions_along(Graph& graph, Axis axis) {
  std::vector<double> positions(axis.extent);
  std::iota(positions.begin(), positions.end(), 0);
  return graph.data("position", {axis}, positions);
}

}  // namespace cenote::ir
