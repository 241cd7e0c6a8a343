#include "cenote/table/csv.h"

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include "cenote/support/error.h"
#include "cenote/support/files.h"
#include "cenote/support/text.h"

namespace cenote {
namespace {

/// Whichever of comma, semicolon and tab the first line has most of, outside quotes.
char separator_of(std::string_view text) {
  std::string unquoted;
  bool in_quotes = false;
  for (const char c : text.substr(std::min(text.find_first_not_of(" \r\n"), text.size()))) {
    if (c == '"') {
      in_quotes = !in_quotes;
    } else if (!in_quotes) {
      if (c == '\n' || c == '\r') {
        break;
      }
      unquoted += c;
    }
  }
  return std::ranges::max({',', ';', '\t'}, {},
                          [&](char separator) { return std::ranges::count(unquoted, separator); });
}

/// Cuts text into records. It is written here because every message needs the line on which a
/// record starts, and because a table may have a hundred million cells.
class RecordReader {
 public:
  RecordReader(std::string_view text, std::string_view origin)
      : text_(text), origin_(origin), separator_(separator_of(text)) {}

  /// Moves to the next record with anything in it.
  bool next() {
    while (position_ < text_.size()) {
      read_record();
      if (!std::ranges::all_of(cells_, &std::string_view::empty)) {
        return true;
      }
    }
    return false;
  }

  const std::vector<std::string_view>& cells() const { return cells_; }
  std::size_t line() const { return record_line_; }

 private:
  /// The end of the text reads as the end of a line.
  char peek() const { return position_ < text_.size() ? text_[position_] : '\n'; }
  bool at_cell_end() const { return peek() == separator_ || peek() == '\n' || peek() == '\r'; }

  void skip_padding() {
    while (!at_cell_end() && (peek() == ' ' || peek() == '\t')) {
      ++position_;
    }
  }

  void read_record() {
    cells_.clear();
    unescaped_.clear();
    record_line_ = line_;
    char ending = separator_;
    while (ending == separator_) {
      skip_padding();
      cells_.push_back(peek() == '"' ? quoted_cell() : plain_cell());
      ending = peek();
      ++position_;
    }
    if (ending == '\r' && peek() == '\n') {
      ++position_;
    }
    ++line_;
  }

  std::string_view plain_cell() {
    const std::size_t start = position_;
    while (!at_cell_end()) {
      ++position_;
    }
    return position_ == start ? "" : trim(text_.substr(start, position_ - start));
  }

  std::string_view quoted_cell() {
    std::string& cell = unescaped_.emplace_back();
    while (true) {
      const std::size_t closing = text_.find('"', ++position_);
      if (closing == std::string_view::npos) {
        fail("a quote is opened and never closed");
      }
      cell += text_.substr(position_, closing - position_);
      position_ = closing + 1;
      if (peek() != '"') {
        break;
      }
      cell += '"';
    }
    skip_padding();
    if (!at_cell_end()) {
      fail("text follows a closing quote; inside quotes, write a quote as \"\"");
    }
    line_ += std::ranges::count(cell, '\n');
    return cell;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw UserError(fmt::format("{}, line {}, cell {}: {}", printable(origin_), line_,
                                cells_.size() + 1, cause));
  }

  std::string_view text_;
  std::string_view origin_;
  char separator_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
  std::size_t record_line_ = 1;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
};

}  // namespace

Table parse_csv(std::string_view text, const std::string& origin) {
  RecordReader reader(text, origin);
  if (!reader.next()) {
    throw UserError(fmt::format("{} is empty; it needs a header and rows", printable(origin)));
  }
  Table table(origin, {reader.cells().begin(), reader.cells().end()});
  while (reader.next()) {
    table.add_row(reader.cells(), reader.line());
  }
  if (table.rows() == 0) {
    throw UserError(fmt::format("{} has a header but no rows", printable(origin)));
  }
  return table;
}

Table read_csv(const std::filesystem::path& path) {
  return parse_csv(read_text_file(path), path.string());
}

}  // namespace cenote
