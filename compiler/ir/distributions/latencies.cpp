// Distributions with a long upper tail, as latencies and their extremes have.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/ir/distributions/families.h"
#include "compiler/ir/distributions/window.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

Expr in_scales(Expr x, const Exprs& a) { return (x - a[0]) / a[1]; }

Distribution::Factors gumbel_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  const Expr steepness = exp(-outside);
  // Far above the location that is 0, and its product with an infinity has no value.
  return {-inside - zero_where_zero(steepness, steepness * expm1(-inside)),
          -outside - steepness - log(a[1]),
          log(a[1]) - log(elementwise(Op::Max, {steepness, literal(x, 1)}))};
}

Distribution gumbel() {
  return {.name = "gumbel",
          .arguments = {location_argument(), scale_argument()},
          .support = Range::Real,
          .log_density =
              [](Expr x, const Exprs& a) {
                return -in_scales(x, a) - exp(-in_scales(x, a)) - log(a[1]);
              },
          .log_tail =
              [](Tail tail, Expr x, const Exprs& a) {
                return unit_exponential_tail(opposite(tail), -in_scales(x, a));
              },
          .draw = [](Rng& rng, Draw a) { return a[0] - a[1] * std::log(rng.exponential()); },
          .mean = [](Draw a) { return a[0] + std::numbers::egamma * a[1]; },
          .log_mean_exp =
              [](Draw a, double t) {
                return t * a[1] < 1 ? t * a[0] + math::log_gamma(1 - t * a[1]) : none;
              },
          .profile = {.peak = [](Draw a) { return Profile::Peak{a[0], a[1]}; }},
          .is_location_scale = true,
          .factors = gumbel_factors};
}

/// log(x / minimum), with its digits just above the minimum too.
Expr log_above(Expr x, Expr minimum) {
  const Expr excess = (x - minimum) / minimum;
  return select(less(excess, literal(x, 1)), log1p(excess), log(x) - log(minimum));
}

Distribution::Factors pareto_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const Expr least = bounds.lower ? elementwise(Op::Max, {a[0], bounds.lower}) : a[0];
  return {-log(x) - a[1] * log_above(x, least), log(a[1]) - a[1] * log_above(least, a[0])};
}

Distribution pareto() {
  return {
      .name = "pareto",
      .arguments = {{"minimum", Range::Positive, Role::LowerBound}, {"shape", Range::Positive}},
      .support = Range::Positive,
      .log_density = [](Expr x,
                        const Exprs& a) { return log(a[1]) - log(x) - a[1] * log_above(x, a[0]); },
      .log_tail = [](Tail tail, Expr x,
                     const Exprs& a) { return tail_from_upper(tail, -a[1] * log_above(x, a[0])); },
      .draw = [](Rng& rng, Draw a) { return a[0] * std::exp(rng.exponential() / a[1]); },
      .mean = [](Draw a) { return a[1] > 1 ? a[0] * (a[1] / (a[1] - 1)) : none; },
      .profile = {.peak = [](Draw a) { return Profile::Peak{std::log(a[0]), 1 / a[1]}; }},
      .limits = [](const Exprs& a) { return Interval{a[0], {}}; },
      .factors = pareto_factors};
}

/// How steeply the log density falls on the side of z, in scales.
Expr steepness_at(Expr z, Expr skewness) {
  return 2 * select(less(z, literal(z, 0)), 1 - skewness, skewness);
}

Distribution::Factors skew_laplace_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  const Expr steepness = steepness_at(outside, a[2]);
  return {-steepness_at(outside + inside, a[2]) * abs(inside),
          std::numbers::ln2 + log(a[2]) + log1p(-a[2]) - log(a[1]) - steepness * abs(outside),
          log(a[1]) - log(steepness)};
}

Expr skew_laplace_density(Expr x, const Exprs& a) {
  const Expr z = in_scales(x, a);
  return std::numbers::ln2 + log(a[2]) + log1p(-a[2]) - log(a[1]) - steepness_at(z, a[2]) * abs(z);
}

Expr skew_laplace_tail(Tail tail, Expr x, const Exprs& a) {
  const Expr z = in_scales(x, a);
  const Expr is_below = less(z, literal(z, 0));
  const Expr beyond = select(is_below, log(a[2]) + 2 * (1 - a[2]) * z, log1p(-a[2]) - 2 * a[2] * z);
  return tail == Tail::Lower ? select(is_below, beyond, log_complement(beyond))
                             : select(is_below, log_complement(beyond), beyond);
}

Distribution skew_double_exponential() {
  return {.name = "skew_double_exponential",
          .arguments = {location_argument(), scale_argument(), {"skewness", Range::OpenUnit}},
          .support = Range::Real,
          .log_density = skew_laplace_density,
          .log_tail = skew_laplace_tail,
          .draw =
              [](Rng& rng, Draw a) {
                const double steepness = 2 * (rng.uniform() < a[2] ? a[2] - 1 : a[2]);
                return a[0] + a[1] * rng.exponential() / steepness;
              },
          .mean = [](Draw a) { return a[0] + a[1] * (0.5 - a[2]) / (a[2] * (1 - a[2])); },
          .log_mean_exp =
              [](Draw a, double t) {
                const double half = t * a[1] / 2;
                return half < a[2]
                           ? t * a[0] - std::log1p(-half / a[2]) - std::log1p(half / (1 - a[2]))
                           : none;
              },
          .profile = {.peak = [](Draw a) { return Profile::Peak{a[0], a[1] / 2}; }},
          .is_location_scale = true,
          .factors = skew_laplace_factors};
}

/// The log density less the log of the rate. With s the rate times the scale, it is
/// s^2 / 2 - s z + log Phi(z - s), whose terms cancel where z is below s.
Expr log_delayed(Expr x, const Exprs& a) {
  const Expr z = in_scales(x, a);
  const Expr s = a[2] * a[1];
  return log_scaled_normal_cdf(z - s) + select(less(z, s), -0.5 * square(z), s * (0.5 * s - z));
}

Expr exp_mod_normal_tail(Tail tail, Expr x, const Exprs& a) {
  const Expr z = in_scales(x, a);
  const Expr upper = log_sum(log_normal_cdf(-z), log_delayed(x, a));
  if (tail == Tail::Upper) {
    return upper;
  }
  // This is a difference, and loses its digits where the delay is far longer than the scale.
  const Expr gap = log_delayed(x, a) - log_normal_cdf(z);
  return by_quadrature_unless(less(gap, 1e-6 * (log_normal_cdf(z) - 1)),
                              log_normal_cdf(z) + log_complement(gap),
                              {find_distribution("exp_mod_normal"), false}, {{}, x}, a);
}

Expr exp_mod_normal_density(Expr x, const Exprs& a) { return log(a[2]) + log_delayed(x, a); }

/// It falls as a normal does up to z = s, and as an exponential beyond.
Distribution::Factors exp_mod_normal_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  const Expr s = a[2] * a[1];
  const Expr start = elementwise(Op::Min, {outside, s});
  const Expr curved = elementwise(Op::Min, {inside, s - start});
  return {log_scaled_normal_cdf(outside + inside - s) - curved * (0.5 * curved + start) -
              s * (inside - curved),
          log(a[2]) - 0.5 * square(start) - s * (outside - start)};
}

/// The density f has the slope rate * (normal density - f), which gives the integral of x f by
/// parts.
double exp_mod_normal_mean(const Profile::Part& part) {
  thread_local const Formula log_density(3, exp_mod_normal_density);
  const Draw a = part.arguments;
  double shift = 1 / a[2];
  double size = shift;
  for (const auto& [end, sign] :
       {std::pair(part.bounds.lower, 1), std::pair(part.bounds.upper, -1)}) {
    if (std::isfinite(end)) {
      const double z = (end - a[0]) / a[1];
      const double of_normal =
          a[1] * std::exp(-z * z / 2 - part.log_mass) / std::sqrt(2 * std::numbers::pi);
      const double of_delay = (end - a[0]) / a[2] * std::exp(log_density(end, a) - part.log_mass);
      shift += sign * (of_normal + of_delay);
      size += of_normal + std::abs(of_delay);
    }
  }
  return std::abs(a[0] + shift) > 1e-3 * size ? a[0] + shift : none;
}

/// Its rate is in the units of the value, so it is not location-scale.
Distribution exp_mod_normal() {
  return {
      .name = "exp_mod_normal",
      .arguments = {location_argument(), {"scale", Range::Positive}, {"rate", Range::Positive}},
      .support = Range::Real,
      .log_density = exp_mod_normal_density,
      .log_tail = exp_mod_normal_tail,
      .draw =
          [](Rng& rng, Draw a) {
            const double noise = a[1] * rng.normal();
            return a[0] + (noise + rng.exponential() / a[2]);
          },
      .mean = [](Draw a) { return a[0] + 1 / a[2]; },
      .log_mean_exp =
          [](Draw a, double t) {
            return t < a[2] ? t * a[0] + t * t * a[1] * a[1] / 2 - std::log1p(-t / a[2]) : none;
          },
      .profile = {.peak =
                      [](Draw a) { return Profile::Peak{a[0] + std::min(a[1], 1 / a[2]), a[1]}; },
                  .mean = exp_mod_normal_mean},
      .factors = exp_mod_normal_factors};
}

}  // namespace

std::vector<Distribution> latency_distributions() {
  return {gumbel(), pareto(), skew_double_exponential(), exp_mod_normal()};
}

}  // namespace cenote::ir
