#pragma once

namespace cenote {

inline constexpr const char* version = "0.1.0";

}  // namespace cenote
