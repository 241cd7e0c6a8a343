#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cenote/support/numbers.h"

namespace cenote {

/// The cells of one column, as text. While they are all equally long, as those of a binary
/// option are, they take no more room than their characters.
class TextColumn {
 public:
  void push_back(std::string_view cell);
  std::string_view operator[](std::size_t row) const;

 private:
  std::string characters_;
  std::size_t count_ = 0;
  std::size_t common_length_ = 0;
  std::vector<std::size_t> starts_;  // empty while every cell has the common length
};

/// A cell as a number, if it is one. True and False are 1 and 0.
std::optional<double> cell_value(std::string_view cell);

/// A column of labels.
struct Levels {
  std::vector<std::string> labels;
  Indices of_row;
};

/// Named columns of text that remember where they came from.
class Table {
 public:
  /// A table without columns, for a model that reads none.
  Table() = default;
  /// `unit` is what the origin's rows are called in messages.
  Table(std::string origin, std::vector<std::string> names, std::string unit = "line");

  /// One without rows, of the same origin.
  Table with_names(std::vector<std::string> names) const {
    return {origin_, std::move(names), unit_};
  }

  /// `line` is where the row starts in its file.
  void add_row(const std::vector<std::string_view>& cells, std::size_t line);

  const std::string& origin() const { return origin_; }
  const std::vector<std::string>& names() const { return names_; }
  std::size_t rows() const { return lines_.size(); }
  bool has(const std::string& name) const { return positions_.contains(name); }
  const TextColumn& column(const std::string& name) const;

  std::size_t line(std::size_t row) const { return lines_[row]; }

  /// "file, line 3" and "file, line 3, column 'time'", for messages.
  std::string place(std::size_t row) const;
  std::string place(std::size_t row, const std::string& name) const;

  /// True and False are 1 and 0. Any other text, or none, is a UserError.
  Numbers numbers(const std::string& name) const;

  bool is_mostly_numbers(const std::string& name) const;

  /// Labels are sorted, by value if all are numbers, so that the order of rows does not matter.
  Levels levels(const std::string& name) const;

 private:
  std::string origin_;
  std::string unit_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::vector<TextColumn> columns_;
  std::vector<std::size_t> lines_;
};

}  // namespace cenote
