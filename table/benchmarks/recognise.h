#pragma once

#include "table/csv.h"

namespace cenote {

/// The file of a benchmarking tool, with a row for each run that succeeded and times in seconds,
/// and with all but the benchmarks' parameters as metadata. Any other text is CSV.
Table parse_results_or_csv(std::string_view text, const std::string& origin,
                           const Dialect& dialect);

}  // namespace cenote
