#include <cmath>
#include <numbers>

#include "cenote/compiler/ir/distributions/families.h"

namespace cenote::ir {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

// Log densities at location 0 and scale 1.

Expr unit_cauchy(Expr z) { return -log1p(square(z)) - std::log(pi); }
Expr unit_laplace(Expr z) { return -abs(z) - ln2; }
Expr unit_logistic(Expr z) { return -abs(z) - 2 * log1p(exp(-abs(z))); }

// Their lower tails; they are symmetric.

Expr normal_cdf(Expr z) { return elementwise(Op::LogNormalCdf, {z}); }
Expr student_cdf(Expr z, Expr freedom) { return elementwise(Op::LogStudentCdf, {freedom, z}); }
Expr cauchy_cdf(Expr z) { return student_cdf(z, literal(z, 1)); }
Expr laplace_cdf(Expr z) { return select(less(z, literal(z, 0)), z - ln2, log1p(-0.5 * exp(-z))); }
Expr logistic_cdf(Expr z) { return -softplus(-z); }

Expr towards(Tail tail, Expr z) { return tail == Tail::Lower ? z : -z; }

template <Expr (*Cdf)(Expr)>
Expr shifted_tail(Tail tail, Expr x, const Exprs& a) {
  return Cdf(towards(tail, (x - a[0]) / a[1]));
}

template <Expr (*Cdf)(Expr)>
Expr half_tail(Tail tail, Expr x, const Exprs& a) {
  return tail_from_upper(tail, Cdf(-x / a[0]) + ln2);
}

template <Expr (*Unit)(Expr)>
Expr location_scale(Expr x, const Exprs& a) {
  return Unit((x - a[0]) / a[1]) - log(a[1]);
}

template <Expr (*Unit)(Expr)>
Expr half(Expr x, const Exprs& a) {
  return Unit(x / a[0]) - log(a[0]) + ln2;
}

Distribution::Argument positive(const char* name) { return {name, Range::Positive}; }

std::vector<Distribution> real_distributions() {
  const Distribution::Argument location{"location", Range::Real};
  const auto scale = positive("scale");
  const auto freedom = positive("degrees of freedom");
  return {
      {"normal",
       {location, scale},
       Range::Real,
       location_scale<unit_normal>,
       shifted_tail<normal_cdf>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.normal(); },
       [](Draw a) { return a[0]; },
       [](Draw a, double t) { return t * a[0] + t * t * a[1] * a[1] / 2; }},
      {"student_t",
       {freedom, location, scale},
       Range::Real,
       [](Expr x, const Exprs& a) { return unit_student_t((x - a[1]) / a[2], a[0]) - log(a[2]); },
       [](Tail tail, Expr x, const Exprs& a) {
         return student_cdf(towards(tail, (x - a[1]) / a[2]), a[0]);
       },
       [](Rng& rng, Draw a) { return a[1] + a[2] * rng.student_t(a[0]); },
       [](Draw a) { return a[0] > 1 ? a[1] : none; }},
      {"cauchy",
       {location, scale},
       Range::Real,
       location_scale<unit_cauchy>,
       shifted_tail<cauchy_cdf>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.student_t(1); }},
      {"laplace",
       {location, scale},
       Range::Real,
       location_scale<unit_laplace>,
       shifted_tail<laplace_cdf>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.laplace(); },
       [](Draw a) { return a[0]; },
       [](Draw a, double t) {
         return t * a[1] < 1 ? t * a[0] - std::log1p(-t * t * a[1] * a[1]) : none;
       }},
      {"logistic",
       {location, scale},
       Range::Real,
       location_scale<unit_logistic>,
       shifted_tail<logistic_cdf>,
       [](Rng& rng, Draw a) { return a[0] + a[1] * rng.logistic(); },
       [](Draw a) { return a[0]; },
       [](Draw a, double t) {
         return t * a[1] < 1 ? t * a[0] + std::log(pi * t * a[1] / std::sin(pi * t * a[1])) : none;
       }},
      {"flat", {}, Range::Real, [](Expr x, const Exprs&) { return literal(x, 0); }},
  };
}

std::vector<Distribution> positive_distributions() {
  const Distribution::Argument location{"location", Range::Real};
  const auto scale = positive("scale");
  const auto shape = positive("shape");
  const auto rate = positive("rate");
  const auto freedom = positive("degrees of freedom");
  return {
      {"exponential",
       {rate},
       Range::NonNegative,
       [](Expr x, const Exprs& a) { return log(a[0]) - a[0] * x; },
       [](Tail tail, Expr x, const Exprs& a) { return tail_from_upper(tail, -a[0] * x); },
       [](Rng& rng, Draw a) { return rng.exponential() / a[0]; },
       [](Draw a) { return 1 / a[0]; }},
      {"half_normal",
       {scale},
       Range::NonNegative,
       half<unit_normal>,
       half_tail<normal_cdf>,
       [](Rng& rng, Draw a) { return a[0] * std::abs(rng.normal()); },
       [](Draw a) { return a[0] * std::sqrt(2 / pi); }},
      {"half_cauchy",
       {scale},
       Range::NonNegative,
       half<unit_cauchy>,
       half_tail<cauchy_cdf>,
       [](Rng& rng, Draw a) { return a[0] * std::abs(rng.student_t(1)); }},
      {"half_student_t",
       {freedom, scale},
       Range::NonNegative,
       [](Expr x, const Exprs& a) { return unit_student_t(x / a[1], a[0]) - log(a[1]) + ln2; },
       [](Tail tail, Expr x, const Exprs& a) {
         return tail_from_upper(tail, student_cdf(-x / a[1], a[0]) + ln2);
       },
       [](Rng& rng, Draw a) { return a[1] * std::abs(rng.student_t(a[0])); },
       [](Draw a) {
         return a[0] > 1 ? 2 * a[1] * std::sqrt(a[0]) / (std::beta(a[0] / 2, 0.5) * (a[0] - 1))
                         : none;
       }},
      {"lognormal",
       {location, scale},
       Range::Positive,
       [](Expr x, const Exprs& a) { return location_scale<unit_normal>(log(x), a) - log(x); },
       [](Tail tail, Expr x, const Exprs& a) { return shifted_tail<normal_cdf>(tail, log(x), a); },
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
       [](Tail tail, Expr x, const Exprs& a) { return gamma_tail(tail, a[0], a[1] * x); },
       [](Rng& rng, Draw a) { return rng.gamma(a[0]) / a[1]; },
       [](Draw a) { return a[0] / a[1]; }},
      {"inv_gamma",
       {shape, scale},
       Range::Positive,
       [](Expr x, const Exprs& a) {
         return a[0] * log(a[1]) - lgamma(a[0]) - (a[0] + 1) * log(x) - a[1] / x;
       },
       [](Tail tail, Expr x, const Exprs& a) { return gamma_tail(opposite(tail), a[0], a[1] / x); },
       [](Rng& rng, Draw a) { return a[1] / rng.gamma(a[0]); },
       [](Draw a) { return a[0] > 1 ? a[1] / (a[0] - 1) : none; }},
      {"weibull",
       {shape, scale},
       Range::Positive,
       [](Expr x, const Exprs& a) {
         const Expr log_power = a[0] * (log(x) - log(a[1]));
         return log(a[0]) - log(x) + log_power - exp(log_power);
       },
       [](Tail tail, Expr x, const Exprs& a) {
         return tail_from_upper(tail, -exp(a[0] * (log(x) - log(a[1]))));
       },
       [](Rng& rng, Draw a) { return a[1] * std::pow(rng.exponential(), 1 / a[0]); },
       [](Draw a) { return a[1] * std::tgamma(1 + 1 / a[0]); }},
      {"half_flat", {}, Range::NonNegative, [](Expr x, const Exprs&) { return literal(x, 0); }},
  };
}

std::vector<Distribution> interval_distributions() {
  return {
      {.name = "uniform",
       .arguments = {{"lower bound", Range::Real}, {"upper bound", Range::Real}},
       .support = Range::Real,
       .log_density = [](Expr, const Exprs& a) { return -log(a[1] - a[0]); },
       .log_tail =
           [](Tail tail, Expr x, const Exprs& a) {
             return log((tail == Tail::Lower ? x - a[0] : a[1] - x) / (a[1] - a[0]));
           },
       .draw = [](Rng& rng, Draw a) { return a[0] + (a[1] - a[0]) * rng.uniform(); },
       .mean = [](Draw a) { return (a[0] + a[1]) / 2; },
       .limits = [](const Exprs& a) { return Interval{a[0], a[1]}; }},
      {"beta",
       {{"first shape", Range::Positive}, {"second shape", Range::Positive}},
       Range::OpenUnit,
       [](Expr x, const Exprs& a) {
         return lgamma(a[0] + a[1]) - lgamma(a[0]) - lgamma(a[1]) + (a[0] - 1) * log(x) +
                (a[1] - 1) * log1p(-x);
       },
       [](Tail tail, Expr x, const Exprs& a) { return beta_tail(tail, a[0], a[1], x, 1 - x); },
       [](Rng& rng, Draw a) { return rng.beta(a[0], a[1]); },
       [](Draw a) { return a[0] / (a[0] + a[1]); }},
  };
}

}  // namespace

std::vector<Distribution> continuous_distributions() {
  std::vector<Distribution> all;
  for (const auto& family :
       {real_distributions(), positive_distributions(), interval_distributions()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace cenote::ir
