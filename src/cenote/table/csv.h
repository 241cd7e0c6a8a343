#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cenote/table/table.h"

namespace cenote {

/// Reads a header and at least one row. Cells are separated by commas, semicolons or tabs,
/// whichever the header uses, and may be quoted. Padding and blank lines are passed over.
Table parse_csv(std::string_view text, const std::string& origin);

Table read_csv(const std::filesystem::path& path);

}  // namespace cenote
