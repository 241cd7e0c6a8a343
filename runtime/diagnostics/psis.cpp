#include "runtime/diagnostics/psis.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/vectors.h"

namespace cenote {
namespace {

struct Pareto {
  double shape;
  double scale;

  double quantile(double probability) const {
    return scale * std::expm1(-shape * std::log1p(-probability)) / shape;
  }
};

/// Zhang and Stephens (2009): the posterior mean of -shape / scale over a grid, with the shape
/// profiled out. A weak prior then draws the shape towards a half.
Pareto fit_pareto(const Vector& sorted) {
  const auto count = static_cast<double>(sorted.size());
  const double quartile = sorted[(sorted.size() + 2) / 4 - 1];
  if (quartile <= sorted[0]) {
    return {std::nan(""), std::nan("")};
  }
  const auto shape_at = [&](double theta) {
    double sum = 0;
    for (const double excess : sorted) {
      sum += std::log1p(-theta * excess);
    }
    return sum / count;
  };
  Vector grid(30 + static_cast<std::size_t>(std::sqrt(count)));
  Vector log_likelihoods(grid.size());
  for (std::size_t j = 0; j < grid.size(); ++j) {
    grid[j] = 1 / sorted.back() + (1 - std::sqrt(grid.size() / (j + 0.5))) / (3 * quartile);
    const double shape = shape_at(grid[j]);
    log_likelihoods[j] = count * (std::log(-grid[j] / shape) - shape - 1);
  }
  const double log_total = log_sum_exp(log_likelihoods);
  double theta = 0;
  for (std::size_t j = 0; j < grid.size(); ++j) {
    theta += grid[j] * std::exp(log_likelihoods[j] - log_total);
  }
  const double shape = shape_at(theta);
  constexpr double prior_count = 10;
  return {(count * shape + prior_count / 2) / (count + prior_count), -shape / theta};
}

/// The largest ratio is 0.
double smooth_tail(std::span<double> ratios, std::size_t length) {
  std::vector<std::size_t> order(ratios.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(length + 1),
                            std::greater(), [&](std::size_t i) { return ratios[i]; });
  const double cutoff = std::exp(ratios[order[length]]);
  Vector excesses(length);
  for (std::size_t i = 0; i < length; ++i) {
    excesses[i] = std::exp(ratios[order[length - 1 - i]]) - cutoff;
  }
  const Pareto tail = fit_pareto(excesses);
  for (std::size_t i = 0; i < length && std::isfinite(tail.shape); ++i) {
    ratios[order[length - 1 - i]] =
        std::min(0.0, std::log(cutoff + tail.quantile((i + 0.5) / length)));
  }
  // Where all but a few weights underflow, the tail is as bad as can be.
  return std::isnan(tail.shape) && cutoff < 1e-12 ? HUGE_VAL : tail.shape;
}

}  // namespace

double log_sum_exp(std::span<const double> values) {
  const double largest = std::ranges::max(values);
  double sum = 0;
  for (const double value : values) {
    sum += std::exp(value - largest);
  }
  return largest + std::log(sum);
}

double smooth_log_weights(std::span<double> ratios, double efficiency) {
  const auto subtract = [&](double amount) {
    for (double& ratio : ratios) {
      ratio -= amount;
    }
  };
  subtract(std::ranges::max(ratios));
  const auto draws = static_cast<double>(ratios.size());
  const auto length = static_cast<std::size_t>(
      draws * efficiency > 225 ? 3 * std::sqrt(draws / efficiency) : draws / 5);
  const double shape = length >= 5 ? smooth_tail(ratios, length) : HUGE_VAL;
  subtract(log_sum_exp(ratios));
  return shape;
}

}  // namespace cenote
