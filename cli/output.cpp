#include "cli/output.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include <fmt/format.h>
#include <unistd.h>

#include "support/error.h"
#include "support/text.h"

namespace cenote::cli {
namespace {

void require_written(bool was_written) {
  if (!was_written) {
    throw WriteError(fmt::format("the result: {}", std::strerror(errno)));
  }
}

/// A file gets every character of a label; a terminal would obey some.
std::string for_a_terminal(std::string_view text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    std::vector<std::string> parts = split(line, '\t');
    std::ranges::transform(parts, parts.begin(), printable);
    line = join(parts, "\t");
  }
  return join(lines, "\n");
}

void write_bytes(std::string_view text) {
  require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void write_result(std::string_view text) {
  static const bool is_terminal = isatty(STDOUT_FILENO) != 0;
  is_terminal ? write_bytes(for_a_terminal(text)) : write_bytes(text);
}

}  // namespace

void print_result(std::string_view text) {
  write_result(text);
  require_written(std::fflush(stdout) == 0);
}

void print_table(const ResultTable& table, TableFormat format) {
  render(table, format, write_result);
  require_written(std::fflush(stdout) == 0);
}

void print_findings(TableFormat format,
                    const std::function<ResultTable(std::size_t most)>& table_of,
                    const std::string& verdict) {
  constexpr std::size_t most_lines = 30;
  const ResultTable whole = table_of(SIZE_MAX);
  if (format != TableFormat::Aligned) {
    print_table(whole, format);
    return;
  }
  const ResultTable part = table_of(most_lines);
  print_table(part, format);
  if (part.rows.size() < whole.rows.size()) {
    print_result(fmt::format("... and {} more that say less; --format csv has them all\n",
                             whole.rows.size() - part.rows.size()));
  }
  print_result(verdict.empty() ? "" : "\n" + verdict);
}

void print_notes(const std::vector<std::string>& lines, bool warnings_only) {
  for (const std::string& line : lines) {
    if (!warnings_only || line.starts_with("warning")) {
      fmt::print(stderr, "{}\n", line);
    }
  }
}

}  // namespace cenote::cli
