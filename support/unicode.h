#pragma once

#include <string>
#include <string_view>

/// How text looks, by Unicode's tables. What is not UTF-8 stays as it is.
namespace cenote {

/// With each accent and its letter as one character (NFC); macOS writes them as two.
std::string composed(std::string text);

/// Without letter case or the width and style of characters, for comparing.
std::string folded(std::string_view text);

/// The first character as a reader sees it: a letter with its accents is one, and so is a flag.
std::string_view first_grapheme(std::string_view text);

/// The columns that printable text takes in a terminal: two for a Chinese character or an emoji,
/// and none for a combining accent.
std::size_t display_width(std::string_view text);

}  // namespace cenote
