#include "workflow/misfit/design.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/tails.h"

namespace cenote::misfit {
namespace {

constexpr std::size_t byte_values = 256;

/// For each row, how many distinct values are below its own.
Indices places_of(const Numbers& values) {
  Indices places(values.size());
  if (values.is_compact()) {
    Indices below(byte_values + 1);
    for (std::size_t row = 0; row < values.size(); ++row) {
      below[static_cast<std::size_t>(values[row]) + 1] = 1;
    }
    std::partial_sum(below.begin(), below.end(), below.begin());
    for (std::size_t row = 0; row < values.size(); ++row) {
      places[row] = below[static_cast<std::size_t>(values[row])];
    }
    return places;
  }
  std::vector<std::pair<double, std::size_t>> sorted(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    sorted[row] = {values[row], row};
  }
  std::ranges::sort(sorted, {}, &std::pair<double, std::size_t>::first);
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    places[sorted[i].second] =
        places[sorted[i - 1].second] + (sorted[i].first > sorted[i - 1].first ? 1 : 0);
  }
  return places;
}

}  // namespace

Option::Option(std::string symbol_name, const ColumnData& column, bool of_block)
    : symbol(std::move(symbol_name)),
      name(column.column),
      is_in_block(of_block),
      values(&column.values),
      places(places_of(column.values)),
      distinct(std::ranges::max(places) + 1) {
  if (distinct > 2) {
    ranks.resize(places.size());
    std::ranges::transform(
        places, ranks.begin(),
        [step = 2.0 / (distinct - 1)](std::int32_t place) { return place * step - 1; });
  }
}

Groups::Groups(std::string factor_name, const Levels& levels)
    : factor(std::move(factor_name)), starts{0} {
  std::vector<std::vector<std::size_t>> rows(levels.labels.size());
  for (std::size_t row = 0; row < levels.of_row.size(); ++row) {
    rows[levels.of_row[row]].push_back(row);
  }
  for (std::size_t level = 0; level < rows.size(); ++level) {
    if (!rows[level].empty()) {
      labels.push_back(levels.labels[level]);
      order.insert(order.end(), rows[level].begin(), rows[level].end());
      starts.push_back(order.size());
    }
  }
}

bool orthonormalise(std::span<double> column, const std::vector<std::span<const double>>& earlier) {
  constexpr double rounding = 1e-10;
  const double before = math::dot(column, column);
  for (const std::span<const double> other : earlier) {
    math::add_scaled(column, -math::dot(column, other), other);
  }
  const double left = earlier.empty() ? before : math::dot(column, column);
  if (!(left > rounding * before)) {
    std::ranges::fill(column, 0);
    return false;
  }
  const double scale = 1 / std::sqrt(left);
  for (double& value : column) {
    value *= scale;
  }
  return true;
}

double log_p_of_f_test(double explained, double terms, double variance, double freedom) {
  return math::log_beta_i(0, freedom / 2, terms / 2, std::log(freedom * variance / explained));
}

}  // namespace cenote::misfit
