#include "support/text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <boost/locale/utf.hpp>
#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cenote {
namespace {

namespace utf = boost::locale::utf;

/// The C1 controls, and those that turn the direction of what follows.
bool is_wide_control(utf::code_point code) {
  return (code >= 0x80 && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

std::size_t byte_offset(std::string_view text, std::size_t character) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (starts_character(text[i]) && character-- == 0) {
      return i;
    }
  }
  return text.size();
}

/// Insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string_view trim(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  constexpr std::array<std::string_view, 7> spaces{" ",      "\t",     "\r",    "\u00a0",
                                                   "\u202f", "\u200b", "\ufeff"};
  for (std::size_t before = 0; before != text.size() && !text.empty() &&
                               !(is_plain(text.front()) && is_plain(text.back()));) {
    before = text.size();
    for (const std::string_view space : spaces) {
      text.remove_prefix(text.starts_with(space) ? space.size() : 0);
      text.remove_suffix(text.ends_with(space) ? space.size() : 0);
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

std::size_t character_count(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

std::string_view characters(std::string_view text, std::size_t first, std::size_t count) {
  text.remove_prefix(byte_offset(text, first));
  return text.substr(0, byte_offset(text, count));
}

std::size_t length_of_text(std::string_view text) {
  for (const char* next = text.begin(); next != text.end();) {
    const char* start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == 0 || code == utf::illegal || code == utf::incomplete) {
      return start - text.begin();
    }
  }
  return text.size();
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  std::string shown;
  for (const char* next = text.begin(); next != text.end();) {
    const char* start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == '\n' || code == '\t') {
      shown += code == '\n' ? "\\n" : "\\t";
    } else if (code < ' ' || code == 0x7f || code == utf::illegal || code == utf::incomplete) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else if (is_wide_control(code)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown.append(start, next);
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 200;
  const std::string_view head = characters(text, 0, longest);
  return fmt::format("'{}{}'", printable(head), head.size() < text.size() ? "..." : "");
}

std::string quote_all(const std::vector<std::string>& names, std::size_t most) {
  std::vector<std::string> shown(std::min(most, names.size()));
  std::transform(names.begin(), names.begin() + std::ssize(shown), shown.begin(), quote);
  const std::size_t rest = names.size() - shown.size();
  return join(shown, ", ") + (rest > 0 ? fmt::format(" and {} more", rest) : "");
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,./:@%";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) {
    return std::string(text);
  }
  return "'" + join(split(printable(text), '\''), "'\\''") + "'";
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string as_size(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(name);
  std::size_t least = wanted.size() < 3 ? 1 : std::min<std::size_t>((wanted.size() + 2) / 3, 3) + 1;
  const std::string* best = nullptr;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= wanted.size() + least || wanted.size() >= candidate.size() + least) {
      continue;
    }
    const std::size_t distance = edit_distance(wanted, lower_case(candidate));
    if (distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? fmt::format("; did you mean {}?", quote(*best)) : "";
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

}  // namespace cenote
