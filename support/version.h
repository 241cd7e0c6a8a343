#pragma once

#include <array>

namespace cenote {

inline constexpr const char* version = "0.2.0";
/// The latest first.
inline constexpr std::array earlier_releases = {"0.1.0"};

}  // namespace cenote
