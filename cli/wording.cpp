#include "cli/wording.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"
#include "support/wording.h"

namespace cenote::cli {
namespace {

std::string flag_of(const UserOption& option) {
  if (option.key == option::output.key) {
    return "-o";
  }
  std::string flag = (option.key.size() == 1 ? "-" : "--") + std::string(option.key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// A `*` needs no quotes after "name=", since no file is named so.
std::string assigned_word(const std::string& value) {
  std::string starless = value;
  std::erase(starless, '*');
  return shell_word(starless) == starless ? value : shell_word(value);
}

class FlagWording : public Wording {
 public:
  std::string option(const UserOption& option,
                     const std::vector<std::string>& values) const override {
    using enum UserOption::Form;
    std::string flag = flag_of(option);
    if (values.empty()) {
      return flag;
    }
    if (option.form == NamedText || option.form == NamedNumber) {
      return fmt::format("{} {}={}", flag, values[0], assigned_word(values[1]));
    }
    if (option.form == Character) {
      return fmt::format("{} {}", flag, quote(values[0]));
    }
    // A list goes in one word, unless its own commas would be taken for the list's.
    const bool have_commas = std::ranges::any_of(
        values, [](const std::string& value) { return value.find(',') != std::string::npos; });
    std::vector<std::string> words = have_commas ? values : std::vector{join(values, ",")};
    for (std::string& word : words) {
      word = fmt::format("{} {}", flag, shell_word(word));
    }
    return join(words, " ");
  }

  std::string command(std::string_view name) const override {
    return fmt::format("cenote {}", name);
  }
  std::string_view request() const override { return "command"; }
  std::string_view how_to_give_a_table() const override { return "name a CSV file after it"; }
  std::string_view noun() const override { return "flag"; }

  std::string literal(std::string_view text) const override { return shell_word(text); }

  std::string fit(std::string_view model, std::string_view given) const override {
    return fmt::format("cenote fit {}{}{}", model, given.empty() ? "" : " DATA.csv ", given);
  }
};

}  // namespace

void word_options_as_flags() {
  static const FlagWording as_flags;
  set_wording(as_flags);
}

}  // namespace cenote::cli
