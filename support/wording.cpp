#include "support/wording.h"

#include <map>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote {
namespace {

const Wording*& wording_in_use() {
  static const Wording of_cpp;
  static const Wording* in_use = &of_cpp;
  return in_use;
}

}  // namespace

std::string Wording::option(const UserOption& option,
                            const std::vector<std::string>& values) const {
  using enum UserOption::Form;
  std::vector<std::string> parts;
  for (const std::string& value : values) {
    const bool is_number = option.form == Number || option.form == Numbers ||
                           (option.form == NamedNumber && !parts.empty());
    parts.push_back(is_number ? value : literal(value));
  }
  const bool is_single = option.form == Number || option.form == Text || option.form == Character;
  if (parts.empty()) {
    return fmt::format("`{}`", option.member);
  }
  const std::string value = is_single ? parts[0] : "{" + join(parts, ", ") + "}";
  return fmt::format("`{}` of {}", option.member, value);
}

std::string Wording::command(std::string_view name) const {
  static const std::map<std::string_view, std::string_view> renamed{
      {"evaluate", "Experiment"}, {"fourier", "fourier::learn"}, {"summary", "summarise"}};
  return fmt::format("`{}`", renamed.contains(name) ? renamed.at(name) : name);
}

std::string Wording::literal(std::string_view text) const { return string_literal(text, '"'); }

std::string Wording::fit(std::string_view model, std::string_view given) const {
  return fmt::format("open_model({}){}{}", literal(model), given.empty() ? "" : " with ", given);
}

const Wording& wording() { return *wording_in_use(); }

void set_wording(const Wording& chosen) { wording_in_use() = &chosen; }

std::string string_literal(std::string_view text, char mark) {
  std::string escaped;
  for (const char character : text) {
    if (character == mark || character == '\\') {
      escaped += '\\';
    }
    escaped += character;
  }
  return fmt::format("{0}{1}{0}", mark, printable(escaped));
}

}  // namespace cenote
