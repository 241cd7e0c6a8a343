#pragma once

#include <algorithm>
#include <utility>

#include <boost/container/small_vector.hpp>

#include "compiler/ir/layout.h"

namespace cenote::ir {

/// A position along each axis, for evaluating an expression one element at a time.
class Cursor {
 public:
  std::size_t& along(Axis axis) {
    positions_.resize(std::max<std::size_t>(positions_.size(), axis.id + 1));
    return positions_[axis.id];
  }

  void move_to(const Axes& axes, std::size_t element) {
    for_each_stride(
        axes, [&](Axis axis, std::size_t stride) { along(axis) = element / stride % axis.extent; });
  }

  std::size_t element_of(const Axes& axes) {
    std::size_t element = 0;
    for_each_stride(axes, [&](Axis axis, std::size_t stride) { element += stride * along(axis); });
    return element;
  }

  /// What `read` gives while the cursor is where a gather with these maps reads.
  template <typename Read>
  double through(const IndexMaps& maps, const Read& read) {
    // Every source is read before any target is set, since one axis may be both.
    boost::container::small_vector<std::size_t, 4> others;
    for (const IndexMap& map : maps) {
      others.push_back(map.at(along(map.source)));
    }
    const auto swap_positions = [&] {
      for (std::size_t i = 0; i < others.size(); ++i) {
        std::swap(others[i], along(maps[i].target));
      }
    };
    swap_positions();
    const double value = read();
    swap_positions();
    return value;
  }

 private:
  std::vector<std::size_t> positions_;  // by the axes' ids
};

}  // namespace cenote::ir
