#include "cenote/cli/output.h"

#include <cstdio>
#include <cstring>

#include <fmt/format.h>

#include "cenote/support/error.h"
#include "cenote/support/files.h"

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

void write_file(const std::filesystem::path& path,
                const std::function<void(const LineWriter&)>& produce) {
  TextFile file(path);
  produce([&](std::string_view text) { file.write(text); });
  file.commit();
}

void write_text(const std::filesystem::path& path, std::string_view text) {
  write_file(path, [&](const LineWriter& write) { write(text); });
}

void write_table(const std::filesystem::path& path, const ResultTable& table) {
  write_file(path, [&](const LineWriter& write) { render(table, TableFormat::Csv, write); });
}

void print_notes(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    fmt::print(stderr, "{}\n", line);
  }
}

}  // namespace cenote::cli
