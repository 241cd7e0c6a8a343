#include "support/unicode.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "support/text.h"

namespace cenote {
namespace {

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &result, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return length < 0 ? std::string(text) : std::string(result, result + length);
}

/// No character before U+0300 combines.
bool may_combine(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0xcc; });
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

/// Removes the first code point of a text that is not empty. A stray byte counts as U+FFFD.
utf8proc_int32_t take_code_point(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t length = utf8proc_iterate(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : 0xfffd;
}

/// Emoji that are joined into one are as wide as one.
std::size_t width_of_grapheme(std::string_view grapheme) {
  constexpr utf8proc_int32_t emoji_selector = 0xfe0f;  // draws a narrow symbol as a wide emoji
  std::size_t width = 0;
  while (!grapheme.empty()) {
    const utf8proc_int32_t code = take_code_point(grapheme);
    width += code == emoji_selector ? width : utf8proc_charwidth(code);
  }
  return std::min<std::size_t>(width, 2);
}

}  // namespace

std::string composed(std::string text) {
  if (!may_combine(text)) {
    return text;
  }
  std::string whole;
  // A line at a time, since the library takes four bytes for each character.
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    whole += may_combine(line) ? mapped(line, UTF8PROC_STABLE | UTF8PROC_COMPOSE) : line;
    rest.remove_prefix(line.size());
  }
  return whole;
}

std::string folded(std::string_view text) {
  return is_ascii(text) ? lower_case(text)
                        : mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                           UTF8PROC_IGNORE);
}

std::string_view first_grapheme(std::string_view text) {
  utf8proc_int32_t previous = 0;
  utf8proc_int32_t state = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t taken = text.size() - rest.size();
    const utf8proc_int32_t code = take_code_point(rest);
    if (taken > 0 && utf8proc_grapheme_break_stateful(previous, code, &state)) {
      return text.substr(0, taken);
    }
    previous = code;
  }
  return text;
}

std::size_t display_width(std::string_view text) {
  if (is_ascii(text)) {
    return text.size();
  }
  std::size_t width = 0;
  while (!text.empty()) {
    const std::string_view grapheme = first_grapheme(text);
    width += width_of_grapheme(grapheme);
    text.remove_prefix(grapheme.size());
  }
  return width;
}

}  // namespace cenote
