#pragma once

#include <string>
#include <string_view>

/// Texts that look the same. What is not UTF-8 stays as it is.
namespace cenote {

/// With each accent and its letter as one character (NFC); macOS writes them as two.
std::string composed(std::string text);

/// Without letter case or the width and style of characters, for comparing.
std::string folded(std::string_view text);

}  // namespace cenote
