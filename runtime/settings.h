#pragma once

#include <cstddef>
#include <optional>

namespace cenote {

inline constexpr double default_target_acceptance = 0.8;

struct SamplerSettings {
  std::size_t warmup = 400;
  std::optional<double> target_acceptance;
  std::size_t max_depth = 10;
};

}  // namespace cenote
