#pragma once

#include "cenote/table/table.h"

namespace cenote {

/// Whether it starts as a JSON object does, or a list of them.
bool is_json(std::string_view text);

/// The JSON of hyperfine or Google Benchmark, with a row for each run that succeeded and times in
/// seconds. All but the benchmark's parameters are metadata.
Table parse_benchmarks(std::string_view text, const std::string& origin);

}  // namespace cenote
