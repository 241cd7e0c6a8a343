#include <algorithm>
#include <filesystem>

#include <gtest/gtest.h>

#include "math/random.h"
#include "support/files.h"
#include "support/text.h"
#include "targets.h"

/// What the fuzzers do at length, briefly and from a seed.
namespace cenote {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_in(const std::string& folder, const std::string& ending = "") {
  std::vector<std::string> contents;
  for (const auto& entry : fs::recursive_directory_iterator(fs::path(CENOTE_ROOT) / folder)) {
    if (entry.is_regular_file() && entry.path().string().ends_with(ending)) {
      contents.push_back(read_bytes(entry.path()));
    }
  }
  std::ranges::sort(contents);
  return contents;
}

/// Replaces a piece between two `marks` by one of another text.
std::string spliced(const std::string& text, const std::string& other, const char* marks,
                    Rng& rng) {
  const auto piece_of = [&](const std::string& whole) {
    const std::size_t start =
        std::min(whole.find_first_of(marks, rng.below(whole.size() + 1)), whole.size());
    return std::pair(start, whole.find_first_of(marks, start + 1) - start);
  };
  const auto [start, length] = piece_of(text);
  const auto [from, count] = piece_of(other);
  return std::string(text).replace(start, length, other.substr(from, count));
}

std::size_t count_accepted(const std::vector<std::string>& seeds, std::size_t tries,
                           const char* marks, bool (*attempt)(std::string_view)) {
  Rng rng(1);
  std::size_t accepted = 0;
  for (std::size_t i = 0; i < tries; ++i) {
    std::string text = seeds[rng.below(seeds.size())];
    for (std::size_t changes = 1 + rng.below(2); changes > 0; --changes) {
      text = spliced(text, seeds[rng.below(seeds.size())], marks, rng);
    }
    EXPECT_NO_THROW(accepted += attempt(text) ? 1 : 0) << printable(text);
  }
  return accepted;
}

TEST(Mutations, OfProgramsCompileOrAreRefused) {
  std::vector<std::string> seeds = files_in("examples", ".pool");
  std::ranges::copy(files_in("stdlib_models", ".pool"), std::back_inserter(seeds));
  const std::size_t accepted = count_accepted(seeds, 1000, " \n", fuzz::try_program);
  EXPECT_GT(accepted, 100U);
  EXPECT_LT(accepted, 900U);
}

TEST(Mutations, OfFormulasCompileOrAreRefused) {
  const std::size_t accepted =
      count_accepted(files_in("tests/fuzz/formula"), 300, " \n", fuzz::try_formula);
  EXPECT_GT(accepted, 30U);
  EXPECT_LT(accepted, 270U);
}

TEST(Mutations, OfSpacesGiveADesignOrAreRefused) {
  std::vector<std::string> seeds = files_in("tests/fuzz/space");
  std::ranges::copy(files_in("examples", ".toml"), std::back_inserter(seeds));
  const std::size_t accepted = count_accepted(seeds, 500, " \n", fuzz::try_space);
  EXPECT_GT(accepted, 25U);
  EXPECT_LT(accepted, 475U);
}

TEST(Mutations, OfTablesAreReadOrRefused) {
  const std::size_t accepted =
      count_accepted(files_in("tests/fuzz/table"), 10'000, ",;\t\n\" ", fuzz::try_table);
  EXPECT_GT(accepted, 500U);
  EXPECT_LT(accepted, 9500U);
}

}  // namespace
}  // namespace cenote
