#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/numbers.h"

namespace cenote {

/// One step of a `with` list, with what it learned from the training rows: the logarithm, or
/// (x - shift) / scale with one shift and scale for each level of `factor`.
struct Transform {
  std::string name;
  std::string factor;  // empty if all rows are one level
  std::vector<double> shift;
  std::vector<double> scale;

  bool is_log() const { return name == "log"; }
  double apply(double value, std::size_t level) const;
  /// Why `apply` gives no finite result for this value.
  std::string why_not(double value) const;
  double invert(double value, std::size_t level) const;
};

/// The inverse of some transforms for one row, as one formula: with z the transformed value,
/// intercept + slope * z, or outer_intercept + outer_slope * exp(intercept + slope * z).
struct Untransform {
  Untransform(const std::vector<Transform>& steps,
              const std::function<std::size_t(const Transform&)>& level_of);

  double operator()(double z) const;

  double intercept = 0;
  double slope = 1;
  bool is_exponential = false;
  double outer_intercept = 0;
  double outer_slope = 1;
};

/// `name` is log, center, standardize, minmax or maxabs. Every level needs a value.
Transform learn_transform(std::string_view name, std::string_view factor,
                          std::span<const double> values, const Indices& level_of_value);

/// The levels in which all values are the same.
std::vector<std::size_t> levels_without_spread(std::span<const double> values,
                                               const Indices& level_of_value);

}  // namespace cenote
