#pragma once

#include <map>

#include "math/vectors.h"
#include "table/missing.h"
#include "workflow/binding/columns.h"
#include "workflow/formula/pool_text.h"
#include "workflow/formula/syntax.h"

namespace cenote::formula {

/// The columns that a formula reads, and the names under which its program declares them.
class Frame {
 public:
  struct Declared {
    std::string name;
    std::string column;
    /// Of a factor whose labels have coefficients, and which can therefore have no others.
    std::vector<std::string> labels;
  };

  Frame(Table table, BindOptions binding, Names& names)
      : table_(std::move(table)), binding_(std::move(binding)), names_(names) {}

  const Table& table() const { return table_; }

  /// The name of the column that a name of the formula reads, which the table may lack.
  std::string column_name(const Expression& reference) const;
  /// Throws if there is no such column.
  const Column& column(const Expression& reference) const;

  /// Notes a column that will be read. Call this for all, and then `drop_missing`.
  void will_read(const Expression& reference, bool as_labels);
  bool reads(const std::string& column) const;
  /// Leaves the rows that the fit will have.
  void drop_missing() { table_ = without_missing(std::move(table_), used_); }

  // Each declares the column, unless that is done.
  const Declared& as_numbers(const Expression& reference);
  Declared& as_factor(const Expression& reference);
  /// The response has a name of its own, even where its column is also read as numbers.
  Declared as_response(const Expression& reference, bool has_labels);

  /// What the names of a column's parameters are made from.
  std::string stem_of(const Expression& reference) const;

  const std::vector<Declared>& numbers() const { return numbers_; }
  const std::vector<Declared>& factors() const { return factors_; }

 private:
  Table table_;
  BindOptions binding_;
  Names& names_;
  UsedColumns used_;
  std::vector<Declared> numbers_;
  std::vector<Declared> factors_;
  std::string response_column_;
};

/// Whether it has words, and not numbers, amounts with units or truth values.
bool has_labels(const Column& column);
bool has_truth_values(const Column& column);

}  // namespace cenote::formula
