#include "measure/command_template.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"

namespace cenote {
namespace {

bool is_one_of(char character, std::string_view set) {
  return set.find(character) != std::string_view::npos;
}

bool is_off(std::string_view value) { return value.empty() || cell_value(value) == 0; }

}  // namespace

std::vector<std::string> split_words(std::string_view text, std::string_view origin) {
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
          fmt::format("{} runs no shell, so '{}' would mean nothing; quote it, or name a "
                      "shell, as in: sh -c 'program $1 | other' sh {{option}}",
                      origin, next));
    } else {
      words.back() += next;
    }
  }
  if (open_quote != 0) {
    throw UserError(fmt::format("{}: a {} is never closed", origin, open_quote));
  }
  return words;
}

CommandTemplate::CommandTemplate(std::string_view text, const std::vector<std::string>& variables,
                                 std::string_view origin) {
  for (const std::string& word : split_words(text, origin)) {
    words_.push_back(pieces_of(word, variables));
  }
}

CommandTemplate CommandTemplate::of_one_word(std::string_view text,
                                             const std::vector<std::string>& variables) {
  CommandTemplate word("", variables, "");
  word.words_.push_back(pieces_of(text, variables));
  return word;
}

bool CommandTemplate::uses(std::size_t variable) const {
  return std::ranges::any_of(words_, [&](const std::vector<Piece>& pieces) {
    return std::ranges::any_of(pieces, [&](const Piece& it) { return it.variable == variable; });
  });
}

/// Braces that name no variable, as in an awk program, are plain text.
std::vector<CommandTemplate::Piece> CommandTemplate::pieces_of(
    std::string_view word, const std::vector<std::string>& variables) {
  std::vector<Piece> pieces;
  while (!word.empty()) {
    const std::size_t close = word[0] == '{' ? word.find('}') : std::string_view::npos;
    const std::string_view inside =
        close != std::string_view::npos ? word.substr(1, close - 1) : "";
    const std::size_t mark = inside.find('?');
    const auto variable = std::ranges::find(variables, inside.substr(0, mark));
    Piece& piece = pieces.emplace_back();
    if (variable == variables.end()) {
      piece.text = word.substr(0, word.find('{', 1));
      word.remove_prefix(piece.text->size());
      continue;
    }
    piece.variable = variable - variables.begin();
    if (mark != std::string_view::npos) {
      const std::string_view texts = inside.substr(mark + 1);
      const std::size_t colon = texts.find(':');
      piece.text = texts.substr(0, colon);
      piece.text_if_off = colon == std::string_view::npos ? "" : texts.substr(colon + 1);
    }
    word.remove_prefix(close + 1);
  }
  return pieces;
}

const std::string& CommandTemplate::Piece::text_for(const std::vector<std::string>& values) const {
  if (!text) {
    return values[*variable];
  }
  return variable && is_off(values[*variable]) ? text_if_off : *text;
}

std::vector<std::string> CommandTemplate::words_for(const std::vector<std::string>& values) const {
  std::vector<std::string> words;
  for (const std::vector<Piece>& pieces : words_) {
    std::string word;
    for (const Piece& piece : pieces) {
      word += piece.text_for(values);
    }
    if (!word.empty() || pieces.empty()) {
      std::ranges::copy(split(word, word_break), std::back_inserter(words));
    }
  }
  return words;
}

}  // namespace cenote
