// The half of build.h that works across axes and over whole expressions.

#include "compiler/ir/build.h"

#include <algorithm>

#include "compiler/ir/primitive.h"
#include "support/error.h"

namespace cenote::ir {
namespace {

bool is_trivial(const IndexMap& map) { return map.target == map.source && map.table == nullptr; }

bool lacks_all(Expr a, const Axes& axes) { return a->axes - axes == a->axes; }

}  // namespace

Expr broadcast(Expr a, const Axes& axes) {
  ensure((a->axes - axes).empty(), "a broadcast loses no axis");
  const bool is_array = a->op != Op::Literal && a->op != Op::Gather && a->op != Op::Data;
  if (is_array && a->axes == axes) {
    return a;
  }
  return a->graph->intern({.op = Op::Broadcast, .operands = {a}, .axes = axes});
}

Expr gather(Expr a, const IndexMaps& maps) {
  const bool is_nested = a->op == Op::Gather;
  const Expr array = is_nested ? a->operands[0] : a;
  Node node{.op = Op::Gather, .operands = {array}};
  for (const Axis& axis : array->axes) {
    const IndexMap first = map_onto(is_nested ? a->maps : IndexMaps(), axis);
    const IndexMap both = a->graph->compose(first, map_onto(maps, first.source));
    if (!is_trivial(both)) {
      node.maps.push_back(both);
    }
    node.axes = node.axes | Axes{both.source};
  }
  return node.maps.empty() ? array : a->graph->intern(std::move(node));
}

Expr sum(const Axes& axes, Expr a) {
  if (axes.empty()) {
    return a;
  }
  if (size_of(axes) == 0) {
    return literal(a, 0);
  }
  if (const Axes absent = axes - a->axes; !absent.empty()) {
    return static_cast<double>(size_of(absent)) * sum(axes - absent, a);
  }
  if (a->op == Op::Negate) {
    return -sum(axes, a->operands[0]);
  }
  if (a->op == Op::Multiply) {
    for (const std::size_t i : {0, 1}) {
      if (lacks_all(a->operands[i], axes)) {
        return a->operands[i] * sum(axes, a->operands[1 - i]);
      }
    }
  }
  return a->graph->intern(
      {.op = Op::Reduce, .operands = {a}, .axes = a->axes - axes, .summed = axes});
}

Expr scatter(Expr a, const Axes& summed, const IndexMaps& maps) {
  if (maps.empty()) {
    return sum(summed, a);
  }
  Node node{.op = Op::Reduce, .operands = {a}, .maps = maps, .summed = summed};
  node.axes = (node.domain() - summed) | targets_of(maps);
  return a->graph->intern(std::move(node));
}

Expr at(Expr array, Axis axis, std::size_t position) {
  if (!has(array->axes, axis)) {
    return array;
  }
  const Axis one = array->graph->add_axis("label", 1, Axis::Rank::Row);
  return sum(
      {one},
      gather(array, {array->graph->index_map(axis, one, {static_cast<std::int32_t>(position)})}));
}

Expr at_from_leaves(Expr array, Axis axis, std::size_t position) {
  const auto passes_through = [&](Expr node) {
    return node->op != Op::Broadcast && !node->is_leaf() && node->op != Op::Result &&
           !has(sources_of(node->maps) | targets_of(node->maps), axis);
  };
  return rewrite({array}, [&](Expr node, const Exprs& operands) {
    if (!has(node->axes, axis)) {
      return node;
    }
    return passes_through(node) ? rebuild(node, operands) : at(node, axis, position);
  })[0];
}

Expr near_largest(Expr values, Axis axis) {
  constexpr std::size_t at_a_time = 4;
  Graph& graph = *values->graph;
  // It is found in rounds of a few at a time.
  const Axis::Rank rank = axis.rank == Axis::Rank::Outer ? axis.rank : Axis::Rank::Block;
  while (axis.extent > 1) {
    const Axis fewer = graph.add_axis("round", (axis.extent + at_a_time - 1) / at_a_time, rank);
    Expr largest;
    for (std::size_t offset = 0; offset < at_a_time; ++offset) {
      Indices chosen(fewer.extent);
      for (std::size_t i = 0; i < chosen.size(); ++i) {
        chosen[i] = static_cast<std::int32_t>(std::min(i * at_a_time + offset, axis.extent - 1));
      }
      const Expr rival = gather(values, {graph.index_map(axis, fewer, chosen)});
      largest = largest ? elementwise(Op::Max, {largest, rival}) : rival;
    }
    values = largest;
    axis = fewer;
  }
  return sum({axis}, elementwise(Op::Floor, {values}));
}

Expr log_sum_exp(Axis axis, Expr values) {
  const Expr shift = near_largest(values, axis);
  return shift + log(sum({axis}, exp(values - shift)));
}

Expr scatter_onto(const Axes& array, Expr a, const Axes& domain, const IndexMaps& maps) {
  IndexMaps moving = maps;
  std::erase_if(moving, is_trivial);
  return scatter(a, domain - (array - targets_of(moving)), moving);
}

Expr indicator(Graph& graph, Axis axis, std::size_t position) {
  std::vector<double> values(axis.extent);
  values[position] = 1;
  return graph.data("is_label", {axis}, values);
}

Expr laid_out(Expr a, const std::vector<Axis>& order) {
  if (order == as_set(order)) {
    return broadcast(a, order);
  }
  IndexMaps renamed;
  for (const Axis& axis : order) {
    renamed.push_back(
        {axis, a->graph->add_axis(a->graph->name_of(axis), axis.extent, Axis::Rank::Block)});
  }
  return broadcast(gather(a, renamed), sources_of(renamed));
}

Exprs call(std::shared_ptr<const Primitive> primitive, const Exprs& operands) {
  Graph& graph = *operands.at(0)->graph;
  const std::vector<Axes> axes = primitive->result_axes();
  const Expr whole =
      graph.intern({.op = Op::Call, .operands = operands, .primitive = std::move(primitive)});
  Exprs results;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    results.push_back(
        graph.intern({.op = Op::Result, .operands = {whole}, .axes = axes[i], .result = i}));
  }
  return results;
}

Expr rebuild(Expr node, const Exprs& operands) {
  if (operands == node->operands) {
    return node;
  }
  switch (node->op) {
    case Op::Broadcast:
      return broadcast(operands[0], node->axes | operands[0]->axes);
    case Op::Gather:
      return gather(operands[0], node->maps);
    case Op::Reduce:
      return scatter(operands[0], node->summed, node->maps);
    case Op::Call: {
      Exprs arrays = operands;
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        arrays[i] = broadcast(arrays[i], node->operands[i]->axes);
      }
      return call(node->primitive, arrays)[0]->operands[0];
    }
    case Op::Result:
      return call(operands[0]->primitive, operands[0]->operands)[node->result];
    default:
      return elementwise(node->op, operands);
  }
}

Exprs rewrite(const Exprs& roots, const std::function<Expr(Expr, const Exprs&)>& step) {
  ExprMap rebuilt;
  const auto look_up = [&](Exprs exprs) {
    for (Expr& expr : exprs) {
      expr = rebuilt.at(expr);
    }
    return exprs;
  };
  for (const Expr node : reachable(roots)) {
    rebuilt.emplace(node, step(node, look_up(node->operands)));
  }
  return look_up(roots);
}

/// With a stack of its own, since replacements may chain to any length.
Exprs substitute(Exprs roots, const ExprMap& replacements) {
  ExprMap done;
  const auto is_done = [&](Expr node) { return done.contains(node); };
  Exprs waiting = reachable(roots);
  std::ranges::reverse(waiting);
  while (!waiting.empty()) {
    const Expr node = waiting.back();
    const auto replaced = replacements.find(node);
    Exprs parts = replaced == replacements.end() ? node->operands : Exprs{replaced->second};
    if (const auto next = std::ranges::find_if_not(parts, is_done); next != parts.end()) {
      waiting.push_back(*next);
      continue;
    }
    waiting.pop_back();
    for (Expr& part : parts) {
      part = done.at(part);
    }
    if (!is_done(node)) {
      done[node] = replaced == replacements.end() ? rebuild(node, parts) : parts[0];
    }
  }
  for (Expr& root : roots) {
    root = done.at(root);
  }
  return roots;
}

Expr reindex(Expr a, const IndexMap& map) {
  const auto passes_through = [&](Expr node) {
    if (node->op == Op::Reduce) {
      return node->maps.empty() && !has(node->summed, map.source);
    }
    return node->is_elementwise() && node->op != Op::Broadcast;
  };
  return rewrite({a}, [&](Expr node, const Exprs& operands) {
    if (!has(node->axes, map.target)) {
      return node;
    }
    return passes_through(node) ? rebuild(node, operands) : gather(node, {map});
  })[0];
}

}  // namespace cenote::ir
