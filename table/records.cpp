#include "table/records.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"

namespace cenote {

bool RecordReader::next() {
  while (position_ < text_.size()) {
    read_record();
    if (!std::ranges::all_of(cells_, &std::string_view::empty)) {
      return true;
    }
  }
  return false;
}

void RecordReader::skip_to(std::size_t line) {
  while (line_ < line && position_ < text_.size()) {
    skip_line();
  }
}

void RecordReader::skip_padding() {
  while (!at_cell_end() && (peek() == ' ' || peek() == '\t')) {
    ++position_;
  }
}

void RecordReader::skip_line() {
  while (!at_line_end()) {
    ++position_;
  }
  const bool was_return = peek() == '\r';
  ++position_;
  position_ += was_return && peek() == '\n' ? 1 : 0;
  ++line_;
}

void RecordReader::read_record() {
  cells_.clear();
  padded_.clear();
  quoted_.clear();
  unescaped_.clear();
  record_start_ = position_;
  record_line_ = line_;
  for (;; ++position_) {
    const std::size_t start = position_;
    skip_padding();
    const std::string_view cell = peek() == '"' ? quoted_cell() : plain_cell(start);
    cells_.push_back(cell.substr(cell.starts_with('\'') && is_formula(cell) ? 1 : 0));
    if (at_line_end()) {
      break;
    }
  }
  skip_line();
}

std::string_view RecordReader::plain_cell(std::size_t start) {
  while (!at_cell_end()) {
    ++position_;
  }
  const std::string_view cell = text_.substr(start, position_ - start);
  if (cell.size() == 1 && cell[0] > ' ') {
    return cell;
  }
  const std::string_view trimmed = trim(cell);
  if (trimmed.size() < cell.size()) {
    padded_.push_back(cells_.size());
  }
  return trimmed;
}

std::string_view RecordReader::quoted_cell() {
  quoted_.push_back(cells_.size());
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
  // A line break in a label is the same label on every system.
  for (std::size_t at = cell.find("\r\n"); at != std::string::npos; at = cell.find("\r\n", at)) {
    cell.erase(at, 1);
  }
  return cell;
}

void RecordReader::fail(std::string_view cause) {
  const std::string message =
      fmt::format("{}, line {}, cell {}: {}", printable(origin_), line_, cells_.size() + 1, cause);
  position_ = record_start_;
  line_ = record_line_;
  skip_line();
  throw UserError(message);
}

}  // namespace cenote
