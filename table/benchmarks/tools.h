#pragma once

#include <algorithm>

#include "table/benchmarks/runs.h"
#include "table/csv.h"

/// A reader for each file of each tool. One that returns nothing has found the file to be
/// another's.
namespace cenote::benchmarks {

Table read_hyperfine(const Json& file, const std::string& origin);

Table read_google(const Json& entries, const std::string& origin);
std::optional<Table> read_google_csv(std::string_view text, const std::string& origin,
                                     Dialect dialect);

Table read_jmh(const Json& results, const std::string& origin);
std::optional<Table> read_jmh_csv(const Table& given);

Table read_pytest(const Json& entries, const std::string& origin);

std::optional<Table> read_go(std::string_view text, const std::string& origin,
                             const Dialect& dialect = {});

/// sample.json; the messages of cargo-criterion; and raw.csv.
Table read_criterion_sample(const Json& file, const std::string& origin);
Table read_criterion_messages(const Json& messages, const std::string& origin);
std::optional<Table> read_criterion_csv(const Table& given);

/// Throws a UserError that says what to do, if the text is what a tool prints for people to read.
void refuse_printed_report(std::string_view text, const std::string& origin);

/// Adds a warning if the table is a tool's CSV with a summary in each row.
void suspect_summaries(Table& table);

/// Whether the table has each of these columns.
inline bool has_all(const Table& table, std::initializer_list<const char*> names) {
  return std::ranges::all_of(names, [&](const char* name) { return table.has(name); });
}

}  // namespace cenote::benchmarks
