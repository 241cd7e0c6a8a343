#include "support/encoding.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

#include <fmt/format.h>
#include <iconv.h>

#include "support/binary_formats.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/unicode.h"

namespace cenote {
namespace {

/// By iconv. A NUL marks where the bytes stop being such text, since no text may hold one.
std::string to_utf8(std::string bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw UserError(
        fmt::format("{}: there is no encoding {}", option::encoding.name(), quote(encoding)));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  std::array<char, 1 << 14> block{};
  char* next = bytes.data();
  std::size_t left = bytes.size();
  for (bool is_done = false; !is_done;) {
    is_done = left == 0;  // a last call without input releases a letter that awaited an accent
    char* end = block.data();
    std::size_t room = block.size();
    const bool has_failed =
        iconv(opened, is_done ? nullptr : &next, &left, &end, &room) == SIZE_MAX && errno != E2BIG;
    text.append(block.data(), end);
    if (has_failed) {
      return text + '\0';
    }
  }
  return text;
}

/// What a byte-order mark says; empty without one. iconv reads the order from the mark.
std::string marked_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    return "UTF-32";
  }
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : "";
}

}  // namespace

DecodedText decode_text(std::string bytes, const std::string& origin, const std::string& encoding) {
  refuse_binary_format(bytes, origin);
  std::string name = encoding.empty() ? marked_encoding(bytes) : encoding;
  std::string text = name.empty() ? std::move(bytes) : to_utf8(std::move(bytes), name);
  std::string_view valid(text.data(), length_of_text(text));

  // After a UTF-8 character beyond ASCII, a bad byte is damage and not another encoding.
  const bool is_guessed = name.empty() && valid.size() < text.size() &&
                          character_count(valid) == valid.size() &&
                          text.find('\0') == std::string::npos;
  if (is_guessed) {
    name = "WINDOWS-1252";
    text = to_utf8(std::move(text), name);
    valid = {text.data(), length_of_text(text)};
  }
  if (valid.size() < text.size()) {
    throw UserError(
        fmt::format("{}, line {}: this is not {} text; save the file as UTF-8, or name a table's "
                    "encoding, as in {}",
                    printable(origin), 1 + std::ranges::count(valid, '\n'),
                    name.empty() ? "UTF-8" : printable(name), option::encoding.with("UTF-16LE")));
  }
  if (constexpr std::string_view mark = "\xef\xbb\xbf"; text.starts_with(mark)) {
    text.erase(0, mark.size());
  }
  return {composed(std::move(text)), is_guessed};
}

std::string note_of_guess(const std::string& origin) {
  return fmt::format("note: {} is not UTF-8, so it is read as Windows-1252", printable(origin));
}

}  // namespace cenote
