#include "table/cells.h"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  text.remove_prefix(is_there ? prefix.size() : 0);
  return is_there;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_group_mark(std::string_view& text, char decimal) {
  constexpr std::array marks{" ", "'", "\u00a0", "\u2009", "\u202f", "\u2019"};
  return take(text, decimal == '.' ? "," : ".") ||
         std::ranges::any_of(marks, [&](const char* mark) { return take(text, mark); });
}

/// The digits before the decimal mark, unless they are in groups that no number has. Those of two
/// are India's, as in 12,34,567.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal) {
  std::string whole(take_digits(text));
  const bool may_be_grouped = !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  std::size_t last_group = 3;
  while (may_be_grouped && take_group_mark(text, decimal)) {
    const std::string_view group = take_digits(text);
    last_group = group.size();
    if (last_group != 3 && (last_group != 2 || decimal != '.')) {
      return std::nullopt;
    }
    whole += group;
  }
  return last_group == 3 ? std::optional(whole) : std::nullopt;
}

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  constexpr std::size_t longest_word = 9;
  return cell.size() <= longest_word && std::ranges::count(words, lower_case(cell)) > 0;
}

}  // namespace

std::optional<double> parse_numeral(std::string_view cell, char decimal) {
  cell = trim(cell);
  if (const auto plain = decimal == '.' ? parse_number(cell) : std::nullopt) {
    return plain;
  }
  const bool is_negative = take(cell, "-") || take(cell, "\u2212");
  if (!is_negative) {
    take(cell, "+");
  }
  std::optional<std::string> plain = take_whole_part(cell, decimal);
  if (!plain) {
    return std::nullopt;
  }
  if (take(cell, {&decimal, 1})) {
    plain->append(".").append(take_digits(cell));
  }
  if (!cell.empty() && cell[0] != 'e' && cell[0] != 'E') {
    return std::nullopt;
  }
  return parse_number(plain->insert(0, is_negative ? "-" : "").append(cell));
}

std::optional<double> parse_truth(std::string_view cell) {
  cell = trim(cell);
  if (is_one_of(cell, {"true", "yes", "on"})) {
    return 1;
  }
  return is_one_of(cell, {"false", "no", "off"}) ? std::optional(0.0) : std::nullopt;
}

std::optional<double> cell_value(std::string_view cell) {
  if (cell.size() == 1 && cell[0] >= '0' && cell[0] <= '9') {
    return cell[0] - '0';
  }
  const std::optional<double> number = parse_numeral(cell, '.');
  return number ? number : parse_truth(cell);
}

bool is_formula(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of('\''), cell.size()));
  return cell.size() > 1 && cell.find_first_of("=+-@\t\r") == 0 && !parse_number(cell);
}

std::string other_spelling(const std::string& label) {
  const std::string other =
      label.ends_with(".0") ? label.substr(0, label.size() - 2) : label + ".0";
  return parse_number(label) && parse_number(other) ? other : label;
}

void append_csv_text(std::string& line, std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '\t' || c == '"' || c == '\r' || c == '\n';
  };
  const bool needs_apostrophe = is_formula(text);
  if (std::ranges::any_of(text, is_special) || trim(text) != text) {
    line += fmt::format("\"{}{}\"", needs_apostrophe ? "'" : "", join(split(text, '"'), "\"\""));
  } else {
    line.append(needs_apostrophe ? 1 : 0, '\'').append(text);
  }
}

bool spells_missing(std::string_view cell) {
  cell = trim(cell);
  // Not "none", which is a common value of an option.
  return cell == "None" ||
         is_one_of(cell, {"",          "na",      "n/a",     "#n/a",  "<na>",  "nan",    "-nan",
                          "null",      "-",       "?",       "inf",   "+inf",  "-inf",   "infinity",
                          "-infinity", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"});
}

}  // namespace cenote
