#include "analysis/fourier/command_template.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote::fourier {
namespace {

bool is_one_of(char character, std::string_view set) {
  return set.find(character) != std::string_view::npos;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char next = text[i];
    if (open_quote == 0 && is_one_of(next, " \t\n")) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) {
      words.emplace_back();
    }
    const bool can_escape =
        i + 1 < text.size() &&
        (open_quote == 0 || (open_quote == '"' && is_one_of(text[i + 1], "\"\\$")));
    if (next == '\\' && can_escape) {
      words.back() += text[++i];
    } else if (next == open_quote || (open_quote == 0 && is_one_of(next, "'\""))) {
      open_quote = open_quote == 0 ? next : '\0';
    } else if (open_quote == 0 && is_one_of(next, "|&;<>`")) {
      throw UserError(
          fmt::format("{} runs no shell, so '{}' would mean nothing; quote it, or name a shell, as "
                      "in: sh -c 'program $1 | other' sh {{option}}",
                      option::measure.name(), next));
    } else {
      words.back() += next;
    }
  }
  if (open_quote != 0) {
    throw UserError(fmt::format("{}: a {} is never closed", option::measure.name(), open_quote));
  }
  return words;
}

}  // namespace

CommandTemplate::CommandTemplate(std::string_view text, const std::vector<std::string>& options) {
  std::vector<bool> is_used(options.size());
  for (const std::string& word : split_words(text)) {
    for (const Piece& piece : words_.emplace_back(pieces_of(word, options))) {
      if (piece.option) {
        is_used[*piece.option] = true;
      }
    }
  }
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (!is_used[i]) {
      throw UserError(
          fmt::format("{2}: the command does not use the option {0}; write {{{1}}} for 1 or 0, or "
                      "{{{1}?ON:OFF}} for your own texts, each of them one word",
                      quote(options[i]), printable(options[i]), option::measure.name()));
    }
  }
}

/// Braces that name no option, as in an awk program, are plain text.
std::vector<CommandTemplate::Piece> CommandTemplate::pieces_of(
    std::string_view word, const std::vector<std::string>& options) {
  std::vector<Piece> pieces;
  while (!word.empty()) {
    const std::size_t close = word[0] == '{' ? word.find('}') : std::string_view::npos;
    const std::string_view inside =
        close != std::string_view::npos ? word.substr(1, close - 1) : "";
    const std::size_t mark = inside.find('?');
    const auto option = std::ranges::find(options, inside.substr(0, mark));
    if (option == options.end()) {
      const std::size_t length = std::min(word.find('{', 1), word.size());
      pieces.push_back({std::string(word.substr(0, length))});
      word.remove_prefix(length);
      continue;
    }
    const std::string texts(mark == std::string_view::npos ? "1:0" : inside.substr(mark + 1));
    const std::size_t colon = texts.find(':');
    pieces.push_back({texts.substr(0, colon),
                      colon == std::string::npos ? "" : texts.substr(colon + 1),
                      option - options.begin()});
    word.remove_prefix(close + 1);
  }
  return pieces;
}

std::vector<std::string> CommandTemplate::words_for(const Configuration& configuration) const {
  std::vector<std::string> words;
  for (const std::vector<Piece>& pieces : words_) {
    std::string word;
    for (const auto& [when_on, when_off, option] : pieces) {
      word += option && configuration[*option] == '0' ? when_off : when_on;
    }
    if (!word.empty() || pieces.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace cenote::fourier
