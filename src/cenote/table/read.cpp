#include "cenote/table/read.h"

#include "cenote/support/encoding.h"
#include "cenote/support/error.h"
#include "cenote/support/files.h"
#include "cenote/support/memory.h"
#include "cenote/support/text.h"
#include "cenote/table/benchmarks.h"
#include "cenote/table/combine.h"

namespace cenote {

Table parse_table(std::string bytes, const std::string& origin, const Dialect& dialect) {
  const DecodedText decoded = decode_text(std::move(bytes), origin, dialect.encoding);
  Table table = is_json(decoded.text) ? parse_benchmarks(decoded.text, origin)
                                      : parse_csv(decoded.text, origin, dialect);
  if (decoded.was_guessed) {
    table.notes.insert(
        table.notes.begin(),
        "note: " + printable(origin) +
            " is not UTF-8, so it is read as Windows-1252; --encoding names another");
  }
  return table;
}

Table read_table(const std::filesystem::path& path, const Dialect& dialect) {
  // The text and the columns that are made of it are in memory together.
  return parse_table(read_bytes(path, available_memory() / 2),
                     path == "-" ? "the standard input" : path.string(), dialect);
}

Table assemble(std::vector<Table> parts, const Table* other, const TableOptions& options) {
  if (parts.empty()) {
    throw UserError("there is no table to read");
  }
  if ((other == nullptr) != options.keys.empty()) {
    throw UserError(
        "--join names a second table, and --on the column that both have; each needs the other");
  }
  Table table = parts.size() == 1 ? std::move(parts[0]) : stack(parts);
  table.missing = options.missing;
  if (other != nullptr) {
    table = join_tables(table, *other, options.keys);
  }
  for (const std::string& name : options.categorical) {
    Column column = table.at(name);
    column.is_text = true;
    table.put(std::move(column));
  }
  return table;
}

}  // namespace cenote
