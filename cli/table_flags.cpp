#include "cli/flags.h"

namespace cenote::cli {
namespace {

double parse_fill(const std::string& text) {
  const std::optional<double> value = option::fill_missing.parse(text);
  if (!value) {
    throw option::fill_missing.refusal("a number, as in " + option::fill_missing.with(0), text);
  }
  return *value;
}

}  // namespace

void add_table_flags(CLI::App& command, Arguments& arguments) {
  const std::size_t others = command.get_options().size();
  command
      .add_option("--join", arguments.joined, "A table with more columns, and a row for each key")
      ->type_name("FILE");
  add_list(command, "--on", arguments.keys, "COLUMN,...", "The key that both tables have");
  command.add_flag("--drop-missing", arguments.missing.drops_rows,
                   "Leave out rows that lack a value which is used");
  add_flag_read_by(command, option::fill_missing, arguments.missing.fill, parse_fill, "X",
                   "Put this in a block's missing cells");
  add_list(command, "--categorical", arguments.categorical, "COLUMN,...",
           "A block takes these for labels, though they are numbers");
  add_list(command, "--numeric", arguments.numeric, "COLUMN,...",
           "A block takes these for amounts, though they have units");
  add_list(command, "--melt", arguments.melting.columns, "COLUMN,...",
           "Turn these columns of a wide table into rows; a * matches several");
  add_list(command, "--into", arguments.melting.into, "NAMES,CELLS",
           "The two columns that --melt makes (setting,y)");
  add_flag_read_by(command, option::separator, arguments.dialect.separator, read_separator,
                   "CHARACTER", "Between cells (comma, semicolon or tab, by the file)");
  add_flag_read_by(command, option::decimal, arguments.dialect.decimal, read_decimal_mark, ".|,",
                   "The decimal mark (by the file)");
  add_number(command, option::header_line, arguments.dialect.header_line,
             "The line of the header (by the file)");
  command
      .add_option("--encoding", arguments.dialect.encoding,
                  "As iconv names it (by the file's mark; UTF-8; Windows-1252)")
      ->type_name("NAME");
  const std::vector<CLI::Option*> all = command.get_options();
  for (CLI::Option* option : std::span(all).subspan(others)) {
    option->group("Tables");
  }
}

}  // namespace cenote::cli
