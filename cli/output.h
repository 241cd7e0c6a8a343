#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/result_table.h"

/// Results go to stdout, and all else to stderr.
namespace cenote::cli {

void print_result(std::string_view text);
void print_table(const ResultTable& table, TableFormat format);
/// People get the lines that say the most, and the verdict after them; programs get all.
void print_findings(TableFormat format,
                    const std::function<ResultTable(std::size_t most)>& table_of,
                    const std::string& verdict);
void print_notes(const std::vector<std::string>& lines, bool warnings_only = false);

}  // namespace cenote::cli
