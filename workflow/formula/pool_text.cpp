#include "workflow/formula/pool_text.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/syntax/parse.h"
#include "support/text.h"
#include "support/unicode.h"

namespace cenote::formula {
namespace {

/// The grammar knows the keywords, and which characters are letters.
bool is_pool_name(const std::string& text) {
  try {
    return parse({"a name", "data " + text}).at(0).name.text == text;
  } catch (const UserError&) {
    return false;
  }
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_part_of_word(std::string_view character) {
  const char first = character[0];
  if (character.size() == 1) {
    return is_digit(first) || (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z');
  }
  return is_pool_name("a" + std::string(character));
}

/// Its runs of letters and digits, with '_' between them.
std::string words_of(const std::string& text) {
  constexpr std::size_t longest = 150;  // bytes; Pool's limit, less room for what is added
  std::string words;
  bool is_after_gap = false;
  for (std::string_view rest = text; !rest.empty() && words.size() < longest;) {
    const std::string_view character = characters(rest, 0, 1);
    rest.remove_prefix(character.size());
    const bool is_sign = character == "-" && is_after_gap && !rest.empty() && is_digit(rest[0]);
    if (is_sign || is_part_of_word(character)) {
      words += is_after_gap && !words.empty() ? "_" : "";
      words += is_sign ? "minus" : character;
      is_after_gap = false;
    } else {
      is_after_gap = true;
    }
  }
  return words;
}

int exponent_of(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

}  // namespace

std::string Names::claim(const std::string& wanted, const std::string& companion) {
  static const std::set<std::string> reserved{"row",    "chain",   "draw",
                                              "sample", "summary", "variable"};
  std::string stem = words_of(wanted);
  if (!is_pool_name(stem + "_")) {
    stem = "x" + stem;  // it starts with a digit or an accent
  }
  if (reserved.contains(stem) || !is_pool_name(stem)) {
    stem += stem.empty() ? "x" : "_";
  }
  std::string name = stem;
  for (int number = 2; taken_.contains(name) || taken_.contains(name + companion); ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  taken_.insert({name, name + companion});
  return name;
}

std::string as_string(const std::string& text) {
  if (printable(text) != text) {
    throw UserError(fmt::format(
        "{} has a control character, so a program cannot name it; rename it in the table",
        quote(text)));
  }
  return fmt::format("\"{}\"", join(split(text, '"'), "\"\""));
}

std::string as_label(const std::string& text) {
  return is_pool_name(text) ? text : as_string(text);
}

std::string rounded(double value, double scale) {
  constexpr int most_digits = 17;
  constexpr int digits_without_exponent = 6;
  const int digits =
      value == 0 ? 0 : std::min(exponent_of(value) - exponent_of(scale) + 2, most_digits);
  if (digits < 1) {
    return "0";
  }
  const double near = parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
  return fmt::format("{:.{}g}", near, std::max(digits, digits_without_exponent));
}

void append_wrapped(std::string& text, const std::vector<std::string>& parts,
                    const std::string& separator) {
  constexpr std::size_t widest = 96;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) {
      const std::size_t width = display_width(text.substr(text.rfind('\n') + 1) + parts[i]);
      text += separator + (width + separator.size() < widest ? " " : "\n    ");
    }
    text += parts[i];
  }
}

}  // namespace cenote::formula
