#include "cenote/compiler/ir/distributions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/format.h>

#include "cenote/compiler/ir/build.h"
#include "cenote/math/special.h"

namespace cenote::ir {
namespace {

using std::numbers::ln2;
using std::numbers::pi;
using Draw = const double*;

constexpr double none = std::numeric_limits<double>::quiet_NaN();

// Log densities at location 0 and scale 1.

Expr unit_normal(Expr z) { return -0.5 * square(z) - 0.5 * std::log(2 * pi); }
Expr unit_cauchy(Expr z) { return -log1p(square(z)) - std::log(pi); }
Expr unit_laplace(Expr z) { return -abs(z) - ln2; }
Expr unit_logistic(Expr z) { return -abs(z) - 2 * log1p(exp(-abs(z))); }

Expr unit_student_t(Expr z, Expr freedom) {
  const Expr half_above = 0.5 * (freedom + 1);
  return lgamma(half_above) - lgamma(0.5 * freedom) - 0.5 * log(pi * freedom) -
         half_above * log1p(square(z) / freedom);
}

template <Expr (*Unit)(Expr)>
Expr location_scale(Expr x, const Exprs& a) {
  return Unit((x - a[0]) / a[1]) - log(a[1]);
}

template <Expr (*Unit)(Expr)>
Expr half(Expr x, const Exprs& a) {
  return Unit(x / a[0]) - log(a[0]) + ln2;
}

/// count * logarithm, which is 0 for a count of 0 even if the logarithm is -infinity.
Expr times(Expr count, Expr logarithm) { return zero_where_zero(count, count * logarithm); }

Expr log_choose(Expr n, Expr k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }

constexpr Distribution::Argument location{"location", Range::Real};
constexpr Distribution::Argument scale{"scale", Range::Positive};
constexpr Distribution::Argument shape{"shape", Range::Positive};
constexpr Distribution::Argument rate{"rate", Range::Positive};
constexpr Distribution::Argument freedom{"degrees of freedom", Range::Positive};
constexpr Distribution::Argument trials{"trials", Range::Count};
constexpr Distribution::Argument probability{"probability", Range::Probability};
constexpr Distribution::Argument log_odds{"log odds", Range::Real};

std::vector<Distribution> real_distributions() {
  return {
      {"normal",
       {location, scale},
       Range::Real,
       location_scale<unit_normal>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.normal(); },
       [](Draw a) { return a[0]; },
       [](Draw a, double t) { return t * a[0] + t * t * a[1] * a[1] / 2; }},
      {"student_t",
       {freedom, location, scale},
       Range::Real,
       [](Expr x, const Exprs& a) { return unit_student_t((x - a[1]) / a[2], a[0]) - log(a[2]); },
       [](Rng& rng, Draw a) { return a[1] + a[2] * rng.student_t(a[0]); },
       [](Draw a) { return a[0] > 1 ? a[1] : none; }},
      {"cauchy",
       {location, scale},
       Range::Real,
       location_scale<unit_cauchy>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.student_t(1); }},
      {"laplace",
       {location, scale},
       Range::Real,
       location_scale<unit_laplace>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.laplace(); },
       [](Draw a) { return a[0]; },
       [](Draw a, double t) {
         return t * a[1] < 1 ? t * a[0] - std::log1p(-t * t * a[1] * a[1]) : none;
       }},
      {"logistic",
       {location, scale},
       Range::Real,
       location_scale<unit_logistic>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.logistic(); },
       [](Draw a) { return a[0]; },
       [](Draw a, double t) {
         return t * a[1] < 1 ? t * a[0] + std::log(pi * t * a[1] / std::sin(pi * t * a[1])) : none;
       }},
      {"flat", {}, Range::Real, [](Expr x, const Exprs&) { return literal(x, 0); }, nullptr},
  };
}

std::vector<Distribution> positive_distributions() {
  return {
      {"exponential",
       {rate},
       Range::NonNegative,
       [](Expr x, const Exprs& a) { return log(a[0]) - a[0] * x; },
       [](Rng& rng, Draw a) { return rng.exponential() / a[0]; },
       [](Draw a) { return 1 / a[0]; }},
      {"half_normal",
       {scale},
       Range::NonNegative,
       half<unit_normal>,
       [](Rng& rng, Draw a) { return a[0] * std::abs(rng.normal()); },
       [](Draw a) { return a[0] * std::sqrt(2 / pi); }},
      {"half_cauchy",
       {scale},
       Range::NonNegative,
       half<unit_cauchy>,
       [](Rng& rng, Draw a) { return a[0] * std::abs(rng.student_t(1)); }},
      {"half_student_t",
       {freedom, scale},
       Range::NonNegative,
       [](Expr x, const Exprs& a) { return unit_student_t(x / a[1], a[0]) - log(a[1]) + ln2; },
       [](Rng& rng, Draw a) { return a[1] * std::abs(rng.student_t(a[0])); },
       [](Draw a) {
         return a[0] > 1 ? 2 * a[1] * std::sqrt(a[0]) / (std::beta(a[0] / 2, 0.5) * (a[0] - 1))
                         : none;
       }},
      {"lognormal",
       {location, scale},
       Range::Positive,
       [](Expr x, const Exprs& a) { return location_scale<unit_normal>(log(x), a) - log(x); },
       [](Rng& rng, Draw a) { return std::exp(a[0] + a[1] * rng.normal()); },
       [](Draw a) { return std::exp(a[0] + a[1] * a[1] / 2); },
       nullptr,
       Link::Log},
      {"gamma",
       {shape, rate},
       Range::Positive,
       [](Expr x, const Exprs& a) {
         return a[0] * log(a[1]) - lgamma(a[0]) + (a[0] - 1) * log(x) - a[1] * x;
       },
       [](Rng& rng, Draw a) { return rng.gamma(a[0]) / a[1]; },
       [](Draw a) { return a[0] / a[1]; }},
      {"inv_gamma",
       {shape, scale},
       Range::Positive,
       [](Expr x, const Exprs& a) {
         return a[0] * log(a[1]) - lgamma(a[0]) - (a[0] + 1) * log(x) - a[1] / x;
       },
       [](Rng& rng, Draw a) { return a[1] / rng.gamma(a[0]); },
       [](Draw a) { return a[0] > 1 ? a[1] / (a[0] - 1) : none; }},
      {"weibull",
       {shape, scale},
       Range::Positive,
       [](Expr x, const Exprs& a) {
         const Expr log_power = a[0] * (log(x) - log(a[1]));
         return log(a[0]) - log(x) + log_power - exp(log_power);
       },
       [](Rng& rng, Draw a) { return a[1] * std::pow(rng.exponential(), 1 / a[0]); },
       [](Draw a) { return a[1] * std::tgamma(1 + 1 / a[0]); }},
      {"half_flat",
       {},
       Range::NonNegative,
       [](Expr x, const Exprs&) { return literal(x, 0); },
       nullptr},
  };
}

std::vector<Distribution> interval_distributions() {
  return {
      {.name = "uniform",
       .arguments = {{"lower bound", Range::Real}, {"upper bound", Range::Real}},
       .support = Range::Real,
       .log_density = [](Expr, const Exprs& a) { return -log(a[1] - a[0]); },
       .draw = [](Rng& rng, Draw a) { return a[0] + (a[1] - a[0]) * rng.uniform(); },
       .mean = [](Draw a) { return (a[0] + a[1]) / 2; },
       .lies_between_arguments = true},
      {"beta",
       {{"first shape", Range::Positive}, {"second shape", Range::Positive}},
       Range::OpenUnit,
       [](Expr x, const Exprs& a) {
         return lgamma(a[0] + a[1]) - lgamma(a[0]) - lgamma(a[1]) + (a[0] - 1) * log(x) +
                (a[1] - 1) * log1p(-x);
       },
       [](Rng& rng, Draw a) { return rng.beta(a[0], a[1]); },
       [](Draw a) { return a[0] / (a[0] + a[1]); }},
  };
}

std::vector<Distribution> count_distributions() {
  return {
      {"bernoulli",
       {probability},
       Range::Binary,
       [](Expr y, const Exprs& a) { return select(y, log(a[0]), log1p(-a[0])); },
       [](Rng& rng, Draw a) { return rng.binomial(1, a[0]); },
       [](Draw a) { return a[0]; }},
      {"bernoulli_logit",
       {log_odds},
       Range::Binary,
       [](Expr y, const Exprs& a) { return y * a[0] - softplus(a[0]); },
       [](Rng& rng, Draw a) { return rng.binomial(1, math::inv_logit(a[0])); },
       [](Draw a) { return math::inv_logit(a[0]); },
       nullptr,
       Link::Logit},
      {.name = "binomial",
       .arguments = {trials, probability},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return log_choose(a[0], y) + times(y, log(a[1])) + times(a[0] - y, log1p(-a[1]));
           },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(a[0], a[1]); },
       .mean = [](Draw a) { return a[0] * a[1]; },
       .counts_successes = true},
      {.name = "binomial_logit",
       .arguments = {trials, log_odds},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return log_choose(a[0], y) + y * a[1] - a[0] * softplus(a[1]);
           },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(a[0], math::inv_logit(a[1])); },
       .mean = [](Draw a) { return a[0] * math::inv_logit(a[1]); },
       .link = Link::Logit,
       .counts_successes = true},
      {"poisson",
       {{"rate", Range::NonNegative}},
       Range::Count,
       [](Expr y, const Exprs& a) { return times(y, log(a[0])) - a[0] - lgamma(y + 1); },
       [](Rng& rng, Draw a) { return rng.poisson(a[0]); },
       [](Draw a) { return a[0]; }},
      {"poisson_log",
       {{"log rate", Range::Real}},
       Range::Count,
       [](Expr y, const Exprs& a) { return y * a[0] - exp(a[0]) - lgamma(y + 1); },
       [](Rng& rng, Draw a) { return rng.poisson(std::exp(a[0])); },
       [](Draw a) { return std::exp(a[0]); },
       nullptr,
       Link::Log},
  };
}

const std::vector<Distribution>& distributions() {
  static const std::vector<Distribution> all = [] {
    std::vector<Distribution> joined;
    for (const auto& family : {real_distributions(), positive_distributions(),
                               interval_distributions(), count_distributions()}) {
      joined.insert(joined.end(), family.begin(), family.end());
    }
    return joined;
  }();
  return all;
}

}  // namespace

std::optional<std::size_t> Distribution::first_invalid(std::span<const double> values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i]) || !contains(arguments[i].range, values[i])) {
      return i;
    }
  }
  return std::nullopt;
}

std::vector<std::string> Distribution::argument_names() const {
  std::vector<std::string> names(arguments.size());
  std::ranges::transform(arguments, names.begin(), &Argument::name);
  return names;
}

std::string Distribution::requirement(std::size_t argument) const {
  return fmt::format("the {} of {} must be {}", arguments[argument].name, name,
                     describe(arguments[argument].range));
}

const Distribution* find_distribution(const std::string& name) {
  const auto found = std::ranges::find(distributions(), name, &Distribution::name);
  return found == distributions().end() ? nullptr : &*found;
}

std::vector<std::string> distribution_names() {
  std::vector<std::string> names(distributions().size());
  std::ranges::transform(distributions(), names.begin(), &Distribution::name);
  return names;
}

}  // namespace cenote::ir
