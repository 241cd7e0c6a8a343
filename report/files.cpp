#include "report/files.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace cenote {

void write_file(const OutputFile& output, const std::function<void(const LineWriter&)>& produce) {
  require_harmless_output(output.asked_by, output.path, output.kind, output.inputs);
  TextFile file(output.path);
  produce([&](std::string_view text) { file.write(text); });
  file.commit();
}

void write_text(const OutputFile& output, std::string_view text) {
  write_file(output, [&](const LineWriter& write) { write(text); });
}

void write_table(const OutputFile& output, const ResultTable& table) {
  write_file(output, [&](const LineWriter& write) { render(table, TableFormat::Csv, write); });
}

std::filesystem::path folder_named(const std::string& name) {
  std::error_code error;
  if (std::filesystem::create_directories(name, error); error) {
    throw UserError(fmt::format("cannot create the folder {}: {}", quote(name), error.message()));
  }
  return name;
}

}  // namespace cenote
