#include "support/error.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"
#include "support/unicode.h"

namespace cenote {
namespace {

constexpr std::size_t widest_excerpt = 160;

std::string line_of(const SourceSpan& span) {
  const std::vector<std::string> lines = split(span.file->text, '\n');
  std::string line = span.line <= lines.size() ? lines[span.line - 1] : "";
  // One character for another, so that the carets stay in place.
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

/// The columns that these characters of a line take on screen. Each beyond its end takes one.
std::size_t width_of_part(std::string_view line, std::size_t first, std::size_t count) {
  const std::string_view part = characters(line, first, count);
  return display_width(printable(part)) + count - character_count(part);
}

}  // namespace

std::string annotate(const SourceSpan& span, std::string_view severity, std::string_view message) {
  const std::size_t skipped = span.column > widest_excerpt ? span.column - widest_excerpt / 2 : 0;
  const std::string line = line_of(span);
  const std::string number = std::to_string(span.line);
  const std::size_t indent = width_of_part(line, skipped, span.column - 1 - skipped);
  const std::size_t carets =
      width_of_part(line, span.column - 1, std::min(span.length, widest_excerpt));
  return fmt::format("{}:{}:{}: {}: {}\n {} | {}\n {} | {}{}", printable(span.file->name),
                     span.line, span.column, severity, message, number,
                     printable(characters(line, skipped, widest_excerpt)),
                     std::string(number.size(), ' '), std::string(indent, ' '),
                     std::string(std::max<std::size_t>(carets, 1), '^'));
}

UserError::UserError(std::string_view message)
    : std::runtime_error(fmt::format("error: {}", message)) {}

UserError::UserError(const SourceSpan& span, std::string_view message)
    : std::runtime_error(annotate(span, "error", message)) {}

UserError UserError::with_advice(std::string_view advice) const {
  UserError longer = *this;
  static_cast<std::runtime_error&>(longer) =
      std::runtime_error(fmt::format("{}\n{}", what(), advice));
  return longer;
}

}  // namespace cenote
