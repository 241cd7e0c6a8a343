#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cenote {

/// By a shell's rules for quotes. What needs a shell is a UserError that starts with `origin`.
std::vector<std::string> split_words(std::string_view text, std::string_view origin);

/// A command with placeholders, as in `xz {fast?-1:-9} --threads={threads} data`. `{name}` stands
/// for a variable's value; `{name?ON:OFF}` stands for OFF if that is 0, false or empty, and else
/// for ON.
///
/// The text is cut into words once, by a shell's rules for quotes, so a value is never shell text.
class CommandTemplate {
 public:
  /// A command that needs a shell is a UserError, whose message starts with `origin`.
  CommandTemplate(std::string_view text, const std::vector<std::string>& variables,
                  std::string_view origin);

  /// In a value that stands for several words, this is between them. No argument can hold it.
  static constexpr char word_break = '\0';

  /// Spaces and quotes in the text mean nothing.
  static CommandTemplate of_one_word(std::string_view text,
                                     const std::vector<std::string>& variables);

  /// Whether a placeholder names the variable at this position.
  bool uses(std::size_t variable) const;

  /// The words to run, given a value for each variable. A word that is all placeholders is left out
  /// if they are all empty.
  std::vector<std::string> words_for(const std::vector<std::string>& values) const;

 private:
  /// Plain text, or a placeholder.
  struct Piece {
    std::optional<std::size_t> variable;
    std::optional<std::string> text;  // plain text, or ON; none for `{name}`
    std::string text_if_off;

    const std::string& text_for(const std::vector<std::string>& values) const;
  };

  static std::vector<Piece> pieces_of(std::string_view word,
                                      const std::vector<std::string>& variables);

  std::vector<std::vector<Piece>> words_;
};

}  // namespace cenote
