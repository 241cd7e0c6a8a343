#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/numbers.h"

namespace cenote {

/// The cells of one column, as text. While they are all equally long, as those of a binary
/// option are, they take no more room than their characters.
class TextColumn {
 public:
  void push_back(std::string_view cell);
  std::string_view operator[](std::size_t row) const;
  std::size_t size() const { return count_; }
  /// Whether each cell is one digit.
  bool is_all_digits() const;

 private:
  std::string characters_;
  std::size_t count_ = 0;
  std::size_t common_length_ = 0;
  std::vector<std::size_t> starts_;  // empty while every cell has the common length
};

/// Where rows came from, for messages.
struct Places {
  /// With no rows yet. `unit` is what the origin's rows are called.
  static Places in(std::string_view origin, std::string_view unit = "line");

  /// "file, line 3".
  std::string of(std::size_t row) const;

  std::vector<std::string> prefixes;
  Indices prefix_of_row;  // empty if there is one
  std::vector<std::size_t> lines;
};

/// Cells as they were written, and what they are as numbers.
struct Column {
  /// NaN unless the cell is a finite number, which may have a unit, or a truth value.
  double value(std::size_t row) const;
  /// As a label if the column is text, and else as a number.
  bool is_missing(std::size_t row) const;
  /// A label is missing only if it is empty or a gap, so that one may be spelt NA.
  bool lacks_label(std::size_t row) const { return cells[row].empty() || is_gap(row); }
  bool is_gap(std::size_t row) const { return !gaps.empty() && gaps[row]; }
  /// The first row with a truth value, if other cells are numbers that no truth value has.
  std::optional<std::size_t> stray_truth_value() const;
  /// Finds whether it is text: whether more cells are words, or have units, than are numbers.
  void classify();

  std::string name;
  TextColumn cells;
  std::optional<Numbers> values;  // absent where `cell_value` gives the same
  bool is_text = false;
  bool is_metadata = false;              // no block takes it unless it is named
  std::string doubt;                     // why it cannot be read as numbers, if they are ambiguous
  std::string unevenly_padded;           // a label that was written both with padding and without
  std::shared_ptr<const Places> places;  // if they are not its table's, as after a join
  bool has_guessed_mark = false;         // its own cells do not show which mark is the decimal one
  bool names_a_result = false;           // a benchmark's runs that differ in it are no repeats
  std::string unit;                      // "seconds" or "bytes", if cells have units
  std::string remark;                    // a note or a warning for whoever reads it as numbers
  std::vector<bool> gaps;  // each bare NA among quoted labels, as R writes them; empty if none
};

}  // namespace cenote
