#include "report/files.h"

#include <fmt/format.h>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace cenote {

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

std::filesystem::path folder_named(const std::string& name) {
  std::error_code error;
  if (std::filesystem::create_directories(name, error); error) {
    throw UserError(fmt::format("cannot create the folder {}: {}", quote(name), error.message()));
  }
  return name;
}

}  // namespace cenote
