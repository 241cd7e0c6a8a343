#include "table/transform.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "support/error.h"

namespace cenote {
namespace {

struct LevelStatistics {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  long double total = 0;
  long double squared_deviations = 0;
  std::size_t count = 0;

  // Spread is judged by the range: a rounded mean would give equal values a tiny deviation.
  bool has_spread() const { return most > least; }
  double mean() const { return has_spread() ? static_cast<double>(total / count) : least; }
  double sd() const { return static_cast<double>(std::sqrt(squared_deviations / count)); }
};

std::vector<LevelStatistics> ranges_by_level(std::span<const double> values,
                                             const Indices& level_of) {
  std::vector<LevelStatistics> levels(std::ranges::max(level_of) + 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    LevelStatistics& level = levels[level_of[i]];
    level.least = std::min(level.least, values[i]);
    level.most = std::max(level.most, values[i]);
  }
  return levels;
}

void add_moments(std::vector<LevelStatistics>& levels, std::span<const double> values,
                 const Indices& level_of) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    levels[level_of[i]].total += values[i];
    ++levels[level_of[i]].count;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const long double deviation = values[i] - levels[level_of[i]].mean();
    levels[level_of[i]].squared_deviations += deviation * deviation;
  }
}

std::pair<double, double> shift_and_scale(std::string_view name, const LevelStatistics& level) {
  if (name == "center") {
    return {level.mean(), 1};
  }
  if (name == "standardize") {
    return {level.mean(), level.sd()};
  }
  if (name == "minmax") {
    return {level.least, level.most - level.least};
  }
  ensure(name == "maxabs", "the checker knows the same transforms");
  return {0, std::max(-level.least, level.most)};
}

}  // namespace

double Transform::apply(double value, std::size_t level) const {
  return is_log() ? std::log(value) : (value - shift[level]) / scale[level];
}

std::string Transform::why_not(double value) const {
  return is_log() ? fmt::format("the model takes its log, and that needs a positive number, not {}",
                                value)
                  : fmt::format("the column's values are too large for {}", name);
}

double Transform::invert(double value, std::size_t level) const {
  return is_log() ? std::exp(value) : value * scale[level] + shift[level];
}

Untransform::Untransform(const std::vector<Transform>& steps,
                         const std::function<std::size_t(const Transform&)>& level_of) {
  for (std::size_t i = steps.size(); i-- > 0;) {
    const Transform& step = steps[i];
    if (step.is_log() && is_exponential) {
      throw UserError(
          "the model takes the log of its response twice, so expected values and effects have no "
          "form in the original units");
    }
    if (step.is_log()) {
      is_exponential = true;
      continue;
    }
    double& shift = is_exponential ? outer_intercept : intercept;
    shift = step.invert(shift, level_of(step));
    (is_exponential ? outer_slope : slope) *= step.scale[level_of(step)];
  }
}

double Untransform::operator()(double z) const {
  const double linear = intercept + slope * z;
  return is_exponential ? outer_intercept + outer_slope * std::exp(linear) : linear;
}

Transform learn_transform(std::string_view name, std::string_view factor,
                          std::span<const double> values, const Indices& level_of_value) {
  Transform transform{std::string(name), std::string(factor)};
  if (transform.is_log()) {
    return transform;
  }
  std::vector<LevelStatistics> levels = ranges_by_level(values, level_of_value);
  if (name == "center" || name == "standardize") {
    add_moments(levels, values, level_of_value);
  }
  for (const LevelStatistics& level : levels) {
    const auto [shift, scale] = shift_and_scale(name, level);
    transform.shift.push_back(shift);
    transform.scale.push_back(scale > 0 ? scale : 1);
  }
  return transform;
}

std::vector<std::size_t> levels_without_spread(std::span<const double> values,
                                               const Indices& level_of_value) {
  const std::vector<LevelStatistics> levels = ranges_by_level(values, level_of_value);
  std::vector<std::size_t> flat;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if (!levels[level].has_spread()) {
      flat.push_back(level);
    }
  }
  return flat;
}

}  // namespace cenote
