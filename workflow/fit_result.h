#pragma once

#include <cstdint>

#include "workflow/summary.h"

namespace cenote {

struct FitResult {
  Summary summary;
  std::uint64_t seed;
  std::vector<std::string> notes;  // of what sampling had to do by itself
};

}  // namespace cenote
