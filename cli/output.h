#pragma once

#include <string>
#include <vector>

#include "report/result_table.h"

/// Results go to stdout, and all else to stderr.
namespace cenote::cli {

void print_result(std::string_view text);
void print_table(const ResultTable& table, TableFormat format);
void print_notes(const std::vector<std::string>& lines, bool warnings_only = false);

}  // namespace cenote::cli
