#pragma once

#include <map>
#include <unordered_map>

#include "table/column.h"

namespace cenote {

/// A column of labels.
struct Levels {
  std::vector<std::string> labels;
  Indices of_row;
};

/// What is to become of missing cells, once it is known which columns are used. By default each is
/// an error.
struct MissingPolicy {
  bool drops_rows = false;
  std::optional<double> fill;  // for a block's cells
};

/// Named columns that remember where they came from. A copy shares them.
class Table {
 public:
  /// A table without columns, for a model that reads none.
  Table() : Table("", {}) {}
  /// One with these rows, and no columns yet.
  Table(std::string origin, Places places)
      : origin_(std::move(origin)), places_(std::make_shared<const Places>(std::move(places))) {}

  /// The same rows, notes and policy.
  Table without_any_columns() const;
  /// A name that it has already is a UserError.
  void add(std::shared_ptr<const Column> column);
  void add(Column column) { add(std::make_shared<const Column>(std::move(column))); }
  /// Adds it, or replaces the one of its name.
  void put(Column column);

  const std::string& origin() const { return origin_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::shared_ptr<const Column>>& columns() const { return columns_; }
  std::size_t rows() const { return places_->lines.size(); }

  // A name finds its column; or else the only one that differs from it in letter case alone.
  bool has(const std::string& name) const { return find(name) != nullptr; }
  const Column& at(const std::string& name) const;
  const TextColumn& column(const std::string& name) const { return at(name).cells; }

  /// Throws if two names that differ would find one column.
  void require_distinct(const std::vector<std::string>& names) const;
  /// For an error about columns that it lacks: those that it has, and where those may be.
  std::string describe_columns(const std::vector<std::string>& lacking) const;

  const Places& places() const { return *places_; }
  std::size_t line(std::size_t row) const { return places_->lines[row]; }
  /// "file, line 3" and "file, line 3, column 'time'", for messages.
  std::string place(std::size_t row) const { return places_->of(row); }
  std::string place(std::size_t row, const std::string& name) const;

  /// A cell that is neither a finite number nor a truth value is a UserError.
  Numbers numbers(const std::string& name) const;
  /// So is a truth value among numbers other than 0 and 1: FALSE is no time of 0 seconds.
  Numbers measurements(const std::string& name) const;
  /// The same, but a missing cell is NaN.
  Numbers measurements_with_gaps(const std::string& name) const;
  /// Labels are sorted, by value if all are numbers, so that the order of rows does not matter.
  Levels levels(const std::string& name) const;

  /// What reading it had to assume or leave out, for the user.
  std::vector<std::string> notes;
  MissingPolicy missing;

 private:
  Numbers numbers(const std::string& name, bool has_gaps) const;
  Numbers measurements(const std::string& name, bool has_gaps) const;

  const Column* find(const std::string& name) const;

  std::string origin_;
  std::shared_ptr<const Places> places_;
  std::vector<std::string> names_;
  std::vector<std::shared_ptr<const Column>> columns_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::unordered_multimap<std::string, std::size_t> positions_in_lower_case_;
};

/// Those that a name, or a pattern with `*`, stands for; a column's own name wins. None is a
/// UserError.
std::vector<std::string> matching_columns(const Table& table, const std::string& pattern);

}  // namespace cenote
