#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cenote/report/result_table.h"

/// Results go to stdout, and all else to stderr.
namespace cenote::cli {

void print_result(std::string_view text);
void print_table(const ResultTable& table, TableFormat format);
void print_notes(const std::vector<std::string>& lines);

// A file is replaced whole or not at all.
void write_file(const std::filesystem::path& path,
                const std::function<void(const LineWriter&)>& produce);
void write_text(const std::filesystem::path& path, std::string_view text);
void write_table(const std::filesystem::path& path, const ResultTable& table);  // as CSV

}  // namespace cenote::cli
