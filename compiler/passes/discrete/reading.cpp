#include "compiler/passes/discrete/reading.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "compiler/ir/build.h"
#include "compiler/ir/labels.h"

namespace cenote::passes {
namespace {

using ir::Expr;

ir::Axis axis_of_values(const ir::Random& prior) {
  return prior.value->graph->add_axis(prior.name, prior.distribution->outcomes.size(),
                                      ir::Axis::Rank::Outer);
}

/// So that what a definition computes for each level can be seen in the row that reads it.
Expr gathered_at_leaves(Expr array, const ir::IndexMaps& maps) {
  if (sources_of(maps) - targets_of(maps) != sources_of(maps)) {
    return gather(array, maps);
  }
  for (const ir::IndexMap& map : maps) {
    array = reindex(array, map);
  }
  return array;
}

}  // namespace

Discrete::Discrete(ir::Random statement)
    : prior(std::move(statement)),
      earlier(axis_of_values(prior)),
      label(axis_of_values(prior)),
      codes(codes_along(*prior.value->graph, label, prior.distribution->outcomes)) {}

ir::Exprs Discrete::at_each(const ir::Exprs& roots, Expr own_codes) const {
  return ir::rewrite(roots, [&](Expr node, const ir::Exprs& operands) {
    if (node == prior.value) {
      return own_codes;
    }
    return node->op == ir::Op::Gather && operands != node->operands
               ? gathered_at_leaves(operands[0], node->maps)
               : rebuild_picks(node, operands);
  });
}

std::optional<ir::IndexMaps> Discrete::element_read_by(const ir::Exprs& roots,
                                                       const SourceSpan& place) const {
  std::unordered_map<Expr, ir::IndexMaps> read;
  const auto refuse = [&] {
    return UserError(place,
                     fmt::format("one term here reads several elements of '{}', so they cannot be "
                                 "summed out. Discrete parameters may be independent, with one in "
                                 "each term, or a chain, in which each follows the one before",
                                 prior.name));
  };
  const auto shared_by = [&](const ir::Exprs& nodes) {
    std::optional<ir::IndexMaps> found;
    for (const Expr node : nodes) {
      if (const auto own = read.find(node);
          own != read.end() &&
          std::exchange(found, own->second).value_or(own->second) != own->second) {
        throw refuse();
      }
    }
    return found;
  };
  for (const ir::Axis axis : prior.axes) {
    read[prior.value].push_back({axis, axis});
  }
  read.try_emplace(prior.value);
  for (const Expr node : ir::reachable(roots)) {
    std::optional<ir::IndexMaps> maps = shared_by(node->operands);
    if (!maps) {
      continue;
    }
    const bool is_summed =
        node->op == ir::Op::Reduce &&
        (!node->maps.empty() || sources_of(*maps) - node->summed != sources_of(*maps));
    if (is_summed || node->op == ir::Op::Call) {
      throw refuse();
    }
    for (ir::IndexMap& map : *maps) {
      map = node->graph->compose(map, map_onto(node->maps, map.source));
    }
    read[node] = *maps;
  }
  return shared_by(roots);
}

}  // namespace cenote::passes
