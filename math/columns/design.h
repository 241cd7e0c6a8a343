#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "math/vectors.h"
#include "support/numbers.h"

/// Regression on many columns, one column at a time. For the rows of group g,
///
///     y = X (mean[g] + shared + local[g]) + noise,
///
/// as in math/regression.h, but nothing here costs more than a pass over X.
namespace cenote::math::columns {

/// [y X] as blocks that each lie row by row: column j of it is at `starts[j]`, with its rows
/// `strides[j]` apart.
struct Source {
  std::span<const double* const> starts;
  std::span<const std::size_t> strides;
};

/// X, column by column. A column has a *place* for each row, in the order of the groups, and each
/// group is padded with zeros to whole vectors. It does not change, so threads may share it.
class Design {
 public:
  /// With `folds`, each group's rows are replaced by as few as have the same products.
  Design(const Indices& group_of_row, std::size_t groups, const Source& source, bool folds);

  std::size_t groups() const { return first_places_.size() - 1; }
  std::size_t columns() const { return columns_.size(); }
  std::size_t places() const { return first_places_.back(); }
  std::size_t first_place(std::size_t group) const { return first_places_[group]; }

  /// Empty if the rows are folded.
  const std::vector<std::size_t>& place_of_row() const { return place_of_row_; }
  /// Of folded rows: y by place, less the fit of the coefficients `reference`.
  const Vector& folded_response() const { return folded_response_; }
  double reference(std::size_t column) const { return reference_[column]; }

  /// The dot product of a column with `values`, within each group.
  void dot(std::size_t column, std::span<const double> values, std::span<double> by_group) const;
  /// Subtracts the column from `values`, times its group's step and times the weights, if any.
  void subtract(std::size_t column, std::span<const double> steps, std::span<const double> weights,
                std::span<double> values) const;
  /// The column by place, times the weights if there are any.
  Vector weighted(std::size_t column, std::span<const double> weights) const;

 private:
  /// A column of zeros and ones takes a byte for four places, and so stays in the cache.
  struct Column {
    bool is_binary;
    std::size_t first;  // in `nibbles_` or in `reals_`
  };

  void add_group(std::size_t rows);
  void add_column(const Vector& by_place);
  void copy_rows(const Indices& group_of_row, std::size_t groups, const Source& source);
  void fold(const Indices& group_of_row, std::size_t groups, const Source& source);
  template <typename Work>
  void with_column(std::size_t column, const Work& work) const;

  std::vector<std::size_t> first_places_{0};
  std::vector<std::size_t> place_of_row_;
  std::vector<Column> columns_;
  std::vector<std::uint8_t> nibbles_;
  Vector reals_;
  Vector folded_response_;
  Vector reference_;
};

}  // namespace cenote::math::columns
