#include "table/read.h"

#include <fmt/format.h>

#include "support/encoding.h"
#include "support/error.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/options.h"
#include "table/benchmarks/recognise.h"
#include "table/combine.h"
#include "table/rearrange.h"
#include "table/runs.h"

namespace cenote {

Table parse_table(std::string bytes, const std::string& origin, const Dialect& dialect) {
  const DecodedText decoded = decode_text(std::move(bytes), origin, dialect.encoding);
  Table table = parse_results_or_csv(decoded.text, origin, dialect);
  if (decoded.was_guessed) {
    table.notes.insert(
        table.notes.begin(),
        note_of_guess(origin) + fmt::format("; {} names another", option::encoding.name()));
  }
  return table;
}

Table read_table(const std::filesystem::path& path, const Dialect& dialect) {
  // The text and the columns that are made of it are in memory together.
  return parse_table(read_bytes(path, available_memory() / 2),
                     path == "-" ? "the standard input" : path.string(), dialect);
}

Table assemble(std::vector<Table> parts, const Table* other, const TableOptions& options) {
  option::fill_missing.require(options.missing.fill);
  if (parts.empty()) {
    throw UserError("there is no table to read");
  }
  if ((other == nullptr) != options.keys.empty()) {
    throw UserError(fmt::format(
        "{} names a second table, and {} the column that both have; each needs the other",
        option::join.name(), option::on.name()));
  }
  Table table = melt(parts.size() == 1 ? std::move(parts[0]) : stack(parts), options.melting);
  table.missing = options.missing;
  runs::mark_results(table);
  if (other != nullptr) {
    table = join_tables(table, *other, options.keys);
  }
  for (const std::string& name : options.categorical) {
    set_text(table, name, true);
  }
  for (const std::string& name : options.numeric) {
    set_text(table, name, false);
  }
  return table;
}

}  // namespace cenote
