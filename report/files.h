#pragma once

#include <filesystem>

#include "report/result_table.h"

namespace cenote {

// A file is replaced whole or not at all.
void write_file(const std::filesystem::path& path,
                const std::function<void(const LineWriter&)>& produce);
void write_text(const std::filesystem::path& path, std::string_view text);
void write_table(const std::filesystem::path& path, const ResultTable& table);  // as CSV

/// Creates it if need be.
std::filesystem::path folder_named(const std::string& name);

}  // namespace cenote
