#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace cenote {

/// Cuts text into records. It is written here because every message needs the line on which a
/// record starts, and because a table may have a hundred million cells.
class RecordReader {
 public:
  RecordReader(std::string_view text, std::string_view origin, char separator)
      : text_(text), origin_(origin), separator_(separator) {}

  /// Moves to the next record with anything in it. After a UserError it goes on from the next line.
  bool next();
  /// Passes over the lines before this one, whatever they hold.
  void skip_to(std::size_t line);

  const std::vector<std::string_view>& cells() const { return cells_; }
  /// The positions of the cells that had padding, which is not part of them.
  const std::vector<std::size_t>& padded() const { return padded_; }
  bool is_quoted(std::size_t position) const {
    return std::ranges::binary_search(quoted_, position);
  }
  std::size_t line() const { return record_line_; }
  std::size_t last_line() const { return line_ - 1; }
  /// Whether its line starts with '#'.
  bool is_comment() const { return text_[record_start_] == '#'; }

 private:
  /// The end of the text reads as the end of a line.
  char peek() const { return position_ < text_.size() ? text_[position_] : '\n'; }
  bool at_line_end() const { return peek() == '\n' || peek() == '\r'; }
  bool at_cell_end() const { return peek() == separator_ || at_line_end(); }

  void skip_padding();
  void skip_line();
  void read_record();
  std::string_view plain_cell(std::size_t start);
  std::string_view quoted_cell();
  [[noreturn]] void fail(std::string_view cause);

  std::string_view text_;
  std::string_view origin_;
  char separator_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
  std::size_t record_start_ = 0;
  std::size_t record_line_ = 1;
  std::vector<std::string_view> cells_;
  std::vector<std::size_t> padded_;
  std::vector<std::size_t> quoted_;
  std::deque<std::string> unescaped_;
};

}  // namespace cenote
