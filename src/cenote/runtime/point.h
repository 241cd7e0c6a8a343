#pragma once

#include "cenote/math/vectors.h"

namespace cenote {

struct Point {
  explicit Point(std::size_t dimension = 0) : position(dimension), gradient(dimension) {}

  Vector position;
  Vector gradient;
  double log_density = 0;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(position, gradient, log_density);
  }
};

}  // namespace cenote
