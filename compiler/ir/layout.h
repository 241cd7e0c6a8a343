#pragma once

#include "compiler/ir/node.h"

/// Where the elements of an array are. The last axis runs fastest.
namespace cenote::ir {

/// Calls `visit` with each axis, the last first, and the distance between neighbours along it.
template <typename Visit>
void for_each_stride(const Axes& axes, const Visit& visit) {
  std::size_t stride = 1;
  for (std::size_t i = axes.size(); i-- > 0; stride *= axes[i].extent) {
    visit(axes[i], stride);
  }
}

/// How a loop over the axis `source` moves through an array that is read through index maps. An
/// element's number is the sum of the offsets of all the loops around it.
class Offsets {
 public:
  Offsets() = default;
  Offsets(const Axes& array, const IndexMaps& maps, Axis source);

  std::size_t at(std::size_t position) const {
    std::size_t offset = 0;
    for (const Term& term : terms_) {
      offset += term.stride * term.map.at(position);
    }
    return offset;
  }

 private:
  struct Term {
    IndexMap map;
    std::size_t stride;
  };

  std::vector<Term> terms_;
};

/// For each point of `domain` in order, the element of an array that is read there.
Indices elements_read(const Axes& array, const IndexMaps& maps, const Axes& domain);

}  // namespace cenote::ir
