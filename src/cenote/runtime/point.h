#pragma once

#include "cenote/math/vectors.h"

namespace cenote {

struct Point {
  explicit Point(std::size_t dimension = 0) : position(dimension), gradient(dimension) {}

  Vector position;
  Vector gradient;
  double log_density = 0;
};

}  // namespace cenote
