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
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return is_ascii ? lower_case(text)
                  : mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                     UTF8PROC_IGNORE);
}

}  // namespace cenote
