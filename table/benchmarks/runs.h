#pragma once

#include <map>
#include <set>
#include <span>

#include <nlohmann/json_fwd.hpp>

#include "table/table.h"
#include "table/units.h"

/// What the readers of all benchmarking tools share.
namespace cenote::benchmarks {

using Json = nlohmann::json;
using Cells = std::map<std::string, std::string>;

struct Run {
  Cells parameters;  // which a block takes
  Cells identity;    // what else tells its result from others, such as the command
  Cells measurements;
  std::string failure;
  std::size_t result = 0;  // runs that differ in this are no repeats, even if they are named alike
  std::size_t line = 0;    // in a file that has a line for each run
};

/// A parameter whose value is the empty text, which a cell cannot be without being missing.
inline constexpr std::string_view empty_label = "(empty)";

/// Leaves out the runs that failed, with a warning.
Table table_of(std::vector<Run> runs, const std::string& origin);

/// For a file of the tool's that has no runs. `remedy` is how to get them.
[[noreturn]] void refuse_summaries(const std::string& origin, std::string_view tool,
                                   std::string_view remedy);

/// The unit of this name. One that is no time is a UserError at `place`.
Unit unit_of_time(std::string_view name, const std::string& place);

/// Adds a benchmark's name, and the parts that follow it between slashes. A number, "size:8" and
/// "codec=zstd" are parameters; another part is more of the name.
void add_name(Run& run, std::string benchmark, std::span<const std::string> parts);

/// Where the key has one value in all runs, a block has no use for it.
void keep_from_blocks_if_constant(std::vector<Run>& runs, const std::string& key);

/// The column `time`, to add to a tool's own table.
Column time_column(const std::vector<double>& seconds);

std::string cell_of(double value);
/// A list, an object or null is an empty cell.
std::string cell_of(const Json& value);
/// Null if it is absent.
const Json& member(const Json& object, const char* key);

}  // namespace cenote::benchmarks
