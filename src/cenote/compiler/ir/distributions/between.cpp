#include "cenote/compiler/ir/distributions/between.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "cenote/compiler/ir/distributions/families.h"

namespace cenote::ir {
namespace {

/// Doubles as integers of the same order, so that 64 halvings find any of them.
std::int64_t rank_of(double value) {
  const auto size = std::bit_cast<std::int64_t>(std::abs(value));
  return value < 0 ? -size : size;
}

double value_of(std::int64_t rank) {
  return std::copysign(std::bit_cast<double>(std::abs(rank)), rank < 0 ? -1 : 1);
}

Formula tail_formula(const Distribution& whole, Tail tail) {
  return {whole.arguments.size(),
          [&](Expr x, const Exprs& a) { return whole.log_tail_anywhere(tail, x, a); }};
}

}  // namespace

Between::Between(const Distribution& whole)
    : whole_(whole),
      log_density_(whole.arguments.size(), whole.log_density),
      log_lower_tail_(tail_formula(whole, Tail::Lower)),
      log_upper_tail_(tail_formula(whole, Tail::Upper)) {}

double Between::quantile(double probability, const double* arguments, Bounds bounds) const {
  const double before = whole_.is_discrete() ? std::ceil(bounds.lower) - 1 : bounds.lower;
  const bool is_far_up = log_lower_tail_(before, arguments) > -std::numbers::ln2;
  const Formula& log_tail = is_far_up ? log_upper_tail_ : log_lower_tail_;
  const double start = log_tail(before, arguments);
  const double end = log_tail(bounds.upper, arguments);
  if (!(before < bounds.upper) || start == end) {
    return none;
  }
  const double larger = std::max(start, end);
  const double sought =
      larger + std::log(std::lerp(std::exp(start - larger), std::exp(end - larger), probability));
  std::int64_t low = rank_of(before);
  std::int64_t high = rank_of(bounds.upper);
  for (std::int64_t middle = std::midpoint(low, high); middle != low;
       middle = std::midpoint(low, high)) {
    const double reached = log_tail(value_of(middle), arguments);
    ((is_far_up ? reached <= sought : reached >= sought) ? high : low) = middle;
  }
  return value_of(high) + 0.0;
}

double Between::draw(Rng& rng, const double* arguments, Bounds bounds) const {
  constexpr int attempts = 100;  // together they cost about as much as a quantile
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const double value = whole_.draw(rng, arguments);
    if (bounds.lower <= value && value <= bounds.upper) {
      return value;
    }
  }
  return quantile(rng.uniform(), arguments, bounds);
}

std::vector<Between::Node> Between::nodes(const double* arguments, Bounds bounds) const {
  constexpr double negligible = 1e-10;
  constexpr int steps = 200;
  const double first = quantile(negligible, arguments, bounds);
  const double last = quantile(1 - negligible, arguments, bounds);
  const double median = quantile(0.5, arguments, bounds);
  std::vector<Node> nodes;
  const double peak = log_density_(median, arguments);
  const auto add = [&](double value, double width) {
    const double weight = width * std::exp(log_density_(value, arguments) - peak);
    if (std::isfinite(weight)) {
      nodes.push_back({value, weight});
    }
  };
  if (whole_.is_discrete()) {
    const double stride = std::ceil((last - first + 1) / (10 * steps));
    for (int i = 0; first + i * stride <= last; ++i) {
      add(first + i * stride, 1);
    }
  } else {
    // Close together near the median, and far apart in the tails. Two Gauss points a step.
    const double scale = quantile(0.75, arguments, bounds) - median;
    const double start = std::asinh((first - median) / scale);
    const double step = (std::asinh((last - median) / scale) - start) / steps;
    for (int i = 0; i < steps; ++i) {
      for (const double side : {-0.5, 0.5}) {
        const double at = start + step * (i + 0.5 + side * std::numbers::inv_sqrt3);
        add(median + scale * std::sinh(at), std::cosh(at));
      }
    }
  }
  double total = 0;
  for (const Node& node : nodes) {
    total += node.weight;
  }
  for (Node& node : nodes) {
    node.weight /= total;
  }
  return total > 0 ? nodes : std::vector<Node>{{median, 1}};
}

double Between::mean(const double* arguments, Bounds bounds) const {
  const bool is_open =
      std::isinf(bounds.upper) || (std::isinf(bounds.lower) && whole_.is_unbounded());
  if (is_open && (!whole_.mean || std::isnan(whole_.mean(arguments)))) {
    return none;
  }
  double sum = 0;
  for (const auto [value, weight] : nodes(arguments, bounds)) {
    sum += weight * value;
  }
  return sum;
}

double Between::log_mean_exp(const double* arguments, Bounds bounds, double t) const {
  if (std::isinf(bounds.upper) &&
      (!whole_.log_mean_exp || std::isnan(whole_.log_mean_exp(arguments, t)))) {
    return none;
  }
  const std::vector<Node> all = nodes(arguments, bounds);
  double sum = 0;
  for (const auto [value, weight] : all) {
    sum += weight * std::exp(t * (value - all.back().value));
  }
  return t * all.back().value + std::log(sum);
}

}  // namespace cenote::ir
