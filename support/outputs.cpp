#include "support/outputs.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace cenote {
namespace {

bool has_another_ending(const std::string& path, const OutputKind& kind) {
  constexpr std::array known{".csv", ".gz",  ".html", ".jpg", ".json", ".nc",   ".parquet",
                             ".pdf", ".png", ".pool", ".svg", ".tsv",  ".xlsx", ".zip"};
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  return ending != kind.ending && std::ranges::count(known, ending) > 0;
}

bool holds_something_else(const std::string& path, const OutputKind& kind) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) {
    return false;
  }
  std::array<char, 256> bytes{};
  std::ifstream file(path, std::ios::binary);
  const std::string_view start(bytes.data(), file.read(bytes.data(), bytes.size()).gcount());
  return !start.empty() && start.find(kind.mark) == std::string_view::npos;
}

}  // namespace

void require_harmless_output(std::string_view asked_by, const std::string& output,
                             const OutputKind& kind, const std::vector<std::string>& inputs) {
  const auto refuse = [&](const std::string& cause) {
    return UserError(fmt::format("{}: {}", asked_by, cause));
  };
  if (output == "-") {
    throw refuse("this cannot go to the standard output; name a file");
  }
  for (const std::string& input : inputs) {
    if (!input.empty() && is_same_file(input, output)) {
      throw refuse("the result would replace its own input, " + quote(input));
    }
  }
  if (has_another_ending(output, kind)) {
    throw refuse(fmt::format("{} has the ending of another format; {} ends in {}", quote(output),
                             kind.noun, kind.ending));
  }
  if (holds_something_else(output, kind)) {
    throw refuse(
        fmt::format("{} is there already, and is not {}; remove it, or choose another name",
                    quote(output), kind.noun));
  }
}

}  // namespace cenote
