#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cenote {

/// Text whose columns are lined up with spaces, line for line with one space between cells. Nothing
/// if each of its spaces already ends a cell, which may be empty.
std::optional<std::string> without_alignment(std::string_view text, std::size_t first_line);

}  // namespace cenote
