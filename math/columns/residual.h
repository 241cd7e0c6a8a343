#pragma once

#include "math/columns/model.h"

namespace cenote::math::columns {

/// What is left of the response, kept up to date as coefficients move.
class Residual {
 public:
  explicit Residual(const Design& design) : design_(design), weighted_(design.places()) {}

  /// Starts anew, from the effects in a position.
  void reset(const Rows& rows, const std::vector<Block>& blocks, std::span<const double> position);

  const Design& design() const { return design_; }
  double precision(std::size_t group) const { return precision_[group]; }
  /// It changes whenever the rows' weights do.
  std::size_t version_of_weights() const { return version_; }

  /// The slope of the log likelihood by each group's coefficient of a column.
  void find_pulls(std::size_t column, std::span<double> by_group) const;
  /// Adds to each group's coefficient.
  void move(std::size_t column, std::span<const double> steps) {
    design_.subtract(column, steps, weights_, weighted_);
  }
  /// The column by place, times the weights.
  Vector weighted_column(std::size_t column) const { return design_.weighted(column, weights_); }

  // For rows that have weights and are not folded.
  double log_likelihood() const;  // but for a constant
  void find_fit(const Rows& rows, Vector& by_row) const;

  /// For going back.
  Vector& state() { return weighted_; }

 private:
  void load(const Rows& rows);

  const Design& design_;
  Vector weights_;  // by place, or empty
  std::size_t version_ = 1;
  Vector precision_;
  Vector weighted_;  // the residuals by place, times the weights
};

}  // namespace cenote::math::columns
