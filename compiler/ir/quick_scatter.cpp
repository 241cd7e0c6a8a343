#include "compiler/ir/quick_scatter.h"

#include <algorithm>

#include "compiler/ir/build.h"

namespace cenote::ir {
namespace {

constexpr std::size_t copies = 4;

/// So many that they repay adding the copies up.
bool has_long_runs(const IndexMap& map) {
  constexpr std::size_t fewest_repeats = 256;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < map.source.extent; ++i) {
    repeats += map.at(i) == map.at(i - 1) ? 1 : 0;
  }
  return repeats >=
         std::max({fewest_repeats, map.source.extent / 4, 2 * copies * map.target.extent});
}

}  // namespace

Expr scatter_without_waiting(Expr a, const Axes& summed, IndexMaps maps) {
  const std::size_t additions = size_of(a->axes | summed | sources_of(maps));
  const auto map = std::ranges::find_if(maps, [&](const IndexMap& one) {
    return one.source.extent == additions && has(summed, one.source) && has_long_runs(one);
  });
  if (map == maps.end()) {
    return scatter(a, summed, maps);
  }
  const IndexMap whole = *map;
  const std::size_t levels = whole.target.extent;
  const Axis copy = a->graph->add_axis("copy", copies * levels, Axis::Rank::Row);
  Indices copy_of_source(whole.source.extent);
  for (std::size_t i = 0; i < copy_of_source.size(); ++i) {
    copy_of_source[i] = static_cast<std::int32_t>(i % copies * levels + whole.at(i));
  }
  Indices target_of_copy(copy.extent);
  for (std::size_t i = 0; i < copy.extent; ++i) {
    target_of_copy[i] = static_cast<std::int32_t>(i % levels);
  }
  *map = a->graph->index_map(copy, whole.source, std::move(copy_of_source));
  return scatter(scatter(a, summed, maps), {copy},
                 {a->graph->index_map(whole.target, copy, std::move(target_of_copy))});
}

}  // namespace cenote::ir
