#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "math/vectors.h"

namespace cenote {

/// The draws of one option's influence.
struct InfluenceDraws {
  struct Draws {
    Vector in_units;
    Vector compared;  // on the model's scale, for divergences and widths
  };

  std::vector<Draws> by_setting;
  std::optional<Draws> general;
  double scale = 1;  // makes the widths of `compared` alike for all options
};

struct InfluenceRequest {
  std::uint64_t seed;
  std::size_t threads;
  bool has_general = true;
  bool has_units = true;  // else `in_units` may be empty
};

/// It is called on several threads.
using VisitInfluence = std::function<void(std::size_t option, InfluenceDraws draws)>;

}  // namespace cenote
