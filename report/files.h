#pragma once

#include <filesystem>

#include "report/result_table.h"
#include "support/outputs.h"

namespace cenote {

/// A file to write, with what `require_harmless_output` needs to know of it.
struct OutputFile {
  std::string_view asked_by;
  std::filesystem::path path;
  OutputKind kind;
  std::vector<std::string> inputs;
};

// A file is replaced whole or not at all, and only by one of its kind.
void write_file(const OutputFile& output, const std::function<void(const LineWriter&)>& produce);
void write_text(const OutputFile& output, std::string_view text);
void write_table(const OutputFile& output, const ResultTable& table);  // as CSV

/// Creates it if need be.
std::filesystem::path folder_named(const std::string& name);

}  // namespace cenote
