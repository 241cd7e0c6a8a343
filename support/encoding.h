#pragma once

#include <string>

namespace cenote {

struct DecodedText {
  std::string text;  // UTF-8, composed, and without a byte-order mark
  bool was_guessed = false;
};

/// `encoding` is a name that iconv knows. Without one it is what a byte-order mark says, or UTF-8;
/// or, as a guess, Windows-1252. Bytes that are no such text are a UserError.
DecodedText decode_text(std::string bytes, const std::string& origin,
                        const std::string& encoding = "");

/// The start of the note for text that `was_guessed`.
std::string note_of_guess(const std::string& origin);

}  // namespace cenote
