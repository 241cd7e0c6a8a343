#include "cenote/cli/output.h"

#include <cstdio>
#include <cstring>

#include <fmt/format.h>

#include "cenote/support/error.h"

namespace cenote::cli {
namespace {

void require_written(bool was_written) {
  if (!was_written) {
    throw UserError(fmt::format("cannot write the result: {}", std::strerror(errno)));
  }
}

void write_result(std::string_view text) {
  require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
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

void print_notes(const std::vector<std::string>& lines, bool warnings_only) {
  for (const std::string& line : lines) {
    if (!warnings_only || line.starts_with("warning")) {
      fmt::print(stderr, "{}\n", line);
    }
  }
}

}  // namespace cenote::cli
