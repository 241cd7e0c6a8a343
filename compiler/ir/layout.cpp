#include "compiler/ir/layout.h"

namespace cenote::ir {

Offsets::Offsets(const Axes& array, const IndexMaps& maps, Axis source) {
  for_each_stride(array, [&](Axis axis, std::size_t stride) {
    if (const IndexMap map = map_onto(maps, axis); map.source == source) {
      terms_.push_back({map, stride});
    }
  });
}

Indices elements_read(const Axes& array, const IndexMaps& maps, const Axes& domain) {
  Indices elements{0};
  for (const Axis& source : domain) {
    const Offsets offsets(array, maps, source);
    Indices finer;
    finer.reserve(elements.size() * source.extent);
    for (const std::int32_t outer : elements) {
      for (std::size_t i = 0; i < source.extent; ++i) {
        finer.push_back(outer + static_cast<std::int32_t>(offsets.at(i)));
      }
    }
    elements = std::move(finer);
  }
  return elements;
}

}  // namespace cenote::ir
