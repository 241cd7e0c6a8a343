#include "support/error.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"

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

}  // namespace

std::string annotate(const SourceSpan& span, std::string_view severity, std::string_view message) {
  const std::size_t skipped = span.column > widest_excerpt ? span.column - widest_excerpt / 2 : 0;
  const std::string line = line_of(span);
  const std::string number = std::to_string(span.line);
  return fmt::format("{}:{}:{}: {}: {}\n {} | {}\n {} | {}{}", printable(span.file->name),
                     span.line, span.column, severity, message, number,
                     printable(characters(line, skipped, widest_excerpt)),
                     std::string(number.size(), ' '), std::string(span.column - 1 - skipped, ' '),
                     std::string(std::clamp<std::size_t>(span.length, 1, widest_excerpt), '^'));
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
