#include "support/encoding.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

#include <fmt/format.h>
#include <iconv.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/unicode.h"

namespace cenote {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void fail(const std::string& origin, std::string_view before,
                       std::string_view encoding) {
  throw UserError(
      fmt::format("{}, line {}: this is not {} text; save the file as UTF-8, or name a table's "
                  "encoding, as in {}",
                  printable(origin), 1 + std::ranges::count(before, '\n'), printable(encoding),
                  option::encoding.with("UTF-16LE")));
}

std::string converted(std::string bytes, const std::string& encoding, const std::string& origin) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw UserError(
        fmt::format("{}: there is no encoding {}", option::encoding.name(), quote(encoding)));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text;
  std::array<char, 1 << 14> block{};
  char* next = bytes.data();
  for (std::size_t left = bytes.size(); left > 0;) {
    char* end = block.data();
    std::size_t room = block.size();
    const bool has_failed = iconv(opened, &next, &left, &end, &room) == SIZE_MAX && errno != E2BIG;
    text.append(block.data(), end);
    if (has_failed) {
      fail(origin, text, encoding);
    }
  }
  return text;
}

std::string marked_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    return "UTF-32";
  }
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : "";
}

void refuse_other_formats(std::string_view bytes, const std::string& origin) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    throw UserError(printable(origin) + " is a workbook or an archive; save the sheet as CSV");
  }
  if (bytes.starts_with("PAR1\x15") || bytes.starts_with("ARROW1\0"sv)) {
    throw UserError(printable(origin) + " is in Parquet's or Arrow's format; save it as CSV");
  }
  const bool is_bzip2 = bytes.starts_with("BZh") && bytes.substr(3).find("1AY&SY") == 1;
  if (is_bzip2 || bytes.starts_with("\3757zXZ") || bytes.starts_with("\x28\xb5\x2f\xfd")) {
    throw UserError(printable(origin) + " is compressed, and only gzip is read; unpack it first");
  }
}

}  // namespace

DecodedText decode_text(std::string bytes, const std::string& origin, const std::string& encoding) {
  refuse_other_formats(bytes, origin);
  const std::string known = encoding.empty() ? marked_encoding(bytes) : encoding;
  DecodedText decoded{known.empty() ? std::move(bytes)
                                    : converted(std::move(bytes), known, origin)};
  std::string& text = decoded.text;
  if (const std::size_t length = length_of_text(text); length < text.size()) {
    // After a character of UTF-8, a bad byte is damage and no other encoding.
    const std::string_view before = std::string_view(text).substr(0, length);
    decoded.was_guessed =
        known.empty() && character_count(before) == length && text.find('\0') == std::string::npos;
    if (!decoded.was_guessed) {
      fail(origin, before, known.empty() ? "UTF-8" : known);
    }
    text = converted(std::move(text), "WINDOWS-1252", origin);
  }
  if (constexpr std::string_view mark = "\xef\xbb\xbf"; text.starts_with(mark)) {
    text.erase(0, mark.size());
  }
  text = composed(std::move(text));
  return decoded;
}

std::string note_of_guess(const std::string& origin) {
  return fmt::format("note: {} is not UTF-8, so it is read as Windows-1252", printable(origin));
}

}  // namespace cenote
