#include "cli/flags.h"

namespace cenote::cli {
namespace {

char parse_separator(const std::string& text) {
  if (text == "tab" || text == "\\t") {
    return '\t';
  }
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0 || length_of_text(text) == 0) {
    throw UserError(
        "--separator takes one character, as in --separator ';', or the word tab; not " +
        quote(text));
  }
  return text[0];
}

char parse_decimal(const std::string& text) {
  if (text != "." && text != ",") {
    throw UserError("--decimal takes . or , and not " + quote(text));
  }
  return text[0];
}

double parse_fill(const std::string& text) {
  const std::optional<double> value = parse_number(text);
  if (!value) {
    throw UserError("--fill-missing takes a number, as in --fill-missing 0, not " + quote(text));
  }
  return *value;
}

}  // namespace

void add_table_flags(CLI::App& command, Arguments& arguments) {
  const std::size_t others = command.get_options().size();
  const auto add = [&](const char* flag, const char* form, const char* help, auto& target,
                       auto parse) {
    command
        .add_option_function<std::string>(
            flag, [&target, parse](const std::string& text) { target = parse(text); }, help)
        ->type_name(form);
  };
  command
      .add_option("--join", arguments.joined, "A table with more columns, and a row for each key")
      ->type_name("FILE");
  add_list(command, "--on", arguments.keys, "COLUMN,...", "The key that both tables have");
  command.add_flag("--drop-missing", arguments.missing.drops_rows,
                   "Leave out rows that lack a value which is used");
  add("--fill-missing", "X", "Put this in a block's missing cells", arguments.missing.fill,
      parse_fill);
  add_list(command, "--categorical", arguments.categorical, "COLUMN,...",
           "A block takes these for labels, though they are numbers");
  add_list(command, "--numeric", arguments.numeric, "COLUMN,...",
           "A block takes these for amounts, though they have units");
  add_list(command, "--melt", arguments.melting.columns, "COLUMN,...",
           "Turn these columns of a wide table into rows; a * matches several");
  add_list(command, "--into", arguments.melting.into, "NAMES,CELLS",
           "The two columns that --melt makes (setting,y)");
  add("--separator", "CHARACTER", "Between cells (comma, semicolon or tab, by the file)",
      arguments.dialect.separator, parse_separator);
  add("--decimal", ".|,", "The decimal mark (by the file)", arguments.dialect.decimal,
      parse_decimal);
  add_whole(command, "--header-line", arguments.dialect.header_line, 1, UINT32_MAX,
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
