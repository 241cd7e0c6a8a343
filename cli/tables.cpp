#include "cli/tables.h"

#include <set>

#include <fmt/format.h>

#include "cli/inputs.h"
#include "cli/output.h"
#include "support/text.h"
#include "workflow/complete_rows.h"
#include "workflow/models.h"

namespace cenote::cli {

Table table_of_model(const Arguments& arguments, const Model& model) {
  require_table_as_declared(model, arguments.model, arguments.tables);
  return model.reads_table() ? read_tables(arguments, arguments.tables) : Table();
}

Table read_tables(const Arguments& arguments, const std::vector<std::string>& paths) {
  std::vector<Table> parts;
  parts.reserve(paths.size());
  for (const std::string& path : paths) {
    parts.push_back(read_table(path, arguments.dialect));
  }
  const Table other =
      arguments.joined.empty() ? Table() : read_table(arguments.joined, arguments.dialect);
  const TableOptions options{column_names(arguments.categorical, parts.at(0)),
                             arguments.missing,
                             column_names(arguments.keys, other),
                             column_names(arguments.numeric, parts[0]),
                             {column_names(arguments.melting.columns, parts[0]),
                              column_names(arguments.melting.into, Table())}};
  return announced(
      arguments, assemble(std::move(parts), arguments.joined.empty() ? nullptr : &other, options));
}

Table announced(const Arguments& arguments, Table table) {
  print_notes(std::exchange(table.notes, {}), arguments.quiet);
  return table;
}

Table table_to_predict(const Arguments& arguments, const FitRecord& record) {
  return announced(arguments, complete_new_rows(read_tables(arguments, arguments.tables),
                                                record.model, record.data));
}

void require_one_source_of_candidates(const Arguments& arguments, const std::string& space_file) {
  if (arguments.tables.empty() == space_file.empty()) {
    throw UserError("name the candidates: either a table of them, or --space FILE");
  }
}

std::size_t count_models(const std::vector<std::string>& words) {
  static const std::set<std::string> endings{".csv", ".tsv", ".txt", ".json", ".jsonl", ".gz"};
  std::size_t count = 1;
  while (count + 1 < words.size() && words[count] != "-" &&
         !endings.contains(lower_case(std::filesystem::path(words[count]).extension().string()))) {
    ++count;
  }
  return count;
}

std::vector<std::string> input_files(const Arguments& arguments, std::vector<std::string> more) {
  more.insert(more.end(), arguments.tables.begin(), arguments.tables.end());
  more.insert(more.end(), {arguments.model, arguments.joined});
  return more;
}

}  // namespace cenote::cli
