#include "compiler/ir/node.h"

#include <algorithm>
#include <iterator>

namespace cenote::ir {

Axes as_set(Axes axes) {
  std::ranges::sort(axes, std::less<>());
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  return axes;
}

Axes operator|(const Axes& a, const Axes& b) {
  Axes either;
  std::ranges::set_union(a, b, std::back_inserter(either), std::less<>());
  return either;
}

Axes operator-(const Axes& a, const Axes& b) {
  Axes rest;
  std::ranges::set_difference(a, b, std::back_inserter(rest), std::less<>());
  return rest;
}

bool has(const Axes& axes, Axis axis) { return std::ranges::find(axes, axis) != axes.end(); }

std::size_t size_of(const Axes& axes) {
  std::size_t size = 1;
  for (const Axis& axis : axes) {
    size *= axis.extent;
  }
  return size;
}

Axes targets_of(const IndexMaps& maps) {
  Axes axes;
  for (const IndexMap& map : maps) {
    axes.push_back(map.target);
  }
  return as_set(axes);
}

Axes sources_of(const IndexMaps& maps) {
  Axes axes;
  for (const IndexMap& map : maps) {
    axes.push_back(map.source);
  }
  return as_set(axes);
}

IndexMap map_onto(const IndexMaps& maps, Axis target) {
  const auto found = std::ranges::find(maps, target, &IndexMap::target);
  return found != maps.end() ? *found : IndexMap{target, target};
}

Axes Node::domain() const {
  return op == Op::Reduce ? operands[0]->axes | summed | sources_of(maps) : axes;
}

}  // namespace cenote::ir
