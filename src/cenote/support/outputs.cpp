#include "cenote/support/outputs.h"

#include <filesystem>

#include <fmt/format.h>

#include "cenote/support/error.h"
#include "cenote/support/files.h"
#include "cenote/support/text.h"

namespace cenote {
namespace {

OutputKind kind_by_ending(const std::string& path) {
  std::filesystem::path name = lower_case(path);
  if (name.extension() == ".gz") {
    name = name.stem();
  }
  if (name.extension() == ".csv" || name.extension() == ".tsv") {
    return OutputKind::Table;
  }
  return name.extension() == ".pool" ? OutputKind::Model : OutputKind::Other;
}

}  // namespace

void require_harmless_output(std::string_view asked_by, const std::string& output, OutputKind kind,
                             const std::vector<std::string>& inputs) {
  if (output == "-") {
    throw UserError(
        fmt::format("{}: this cannot go to the standard output; name a file", asked_by));
  }
  for (const std::string& input : inputs) {
    if (!input.empty() && is_same_file(input, output)) {
      throw UserError(
          fmt::format("{}: the result would replace its own input, {}", asked_by, quote(input)));
    }
  }
  if (const OutputKind named = kind_by_ending(output);
      named != OutputKind::Other && named != kind) {
    const std::string_view noun = named == OutputKind::Table ? "table" : "model";
    throw UserError(
        fmt::format("{0}: {1} is a {2}'s name, and the result is no {2}; choose another ending",
                    asked_by, quote(output), noun));
  }
}

}  // namespace cenote
