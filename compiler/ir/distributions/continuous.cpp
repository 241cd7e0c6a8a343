#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/ir/distributions/families.h"
#include "compiler/ir/distributions/partial_means.h"
#include "compiler/ir/distributions/window.h"
#include "math/mixing_variates.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

using std::numbers::ln2;
using std::numbers::pi;
using Factors = Distribution::Factors;
using Part = Profile::Part;
using Peak = Profile::Peak;
using ClosedEnd = Distribution::ClosedEnd;

// Log densities at location 0 and scale 1.

Expr unit_cauchy(Expr z) { return -log1p(square(z)) - std::log(pi); }
Expr unit_laplace(Expr z) { return -abs(z) - ln2; }
Expr unit_logistic(Expr z) { return -abs(z) - 2 * log1p(exp(-abs(z))); }

// Their lower tails; they are symmetric.

Expr student_cdf(Expr z, Expr freedom) {
  return elementwise(Op::LogStudentCdf, {literal(z, 0), freedom, z});
}
Expr cauchy_cdf(Expr z) { return student_cdf(z, literal(z, 1)); }
Expr laplace_cdf(Expr z) { return select(less(z, literal(z, 0)), z - ln2, log1p(-0.5 * exp(-z))); }
Expr logistic_cdf(Expr z) { return -softplus(-z); }

Expr towards(Tail tail, Expr z) { return tail == Tail::Lower ? z : -z; }

template <Expr (*Cdf)(Expr)>
Expr shifted_tail(Tail tail, Expr x, const Exprs& a) {
  return Cdf(towards(tail, (x - a[0]) / a[1]));
}

// A half's lower tail is no complement of its upper, which has no digits left near zero.

Expr half_normal_tail(Tail tail, Expr x, const Exprs& a) {
  return tail == Tail::Upper ? log_normal_cdf(-x / a[0]) + ln2
                             : gamma_tail(tail, literal(x, 0.5), 2 * (log(x) - log(a[0])) - ln2);
}

Expr half_student_tail(Tail tail, Expr x, Expr freedom, Expr scale) {
  return beta_tail(tail, literal(x, 0.5), 0.5 * freedom, 2 * (log(x) - log(scale)) - log(freedom));
}

template <Expr (*Unit)(Expr)>
Expr location_scale(Expr x, const Exprs& a) {
  return Unit((x - a[0]) / a[1]) - log(a[1]);
}

template <Expr (*Unit)(Expr)>
Expr half(Expr x, const Exprs& a) {
  return Unit(x / a[0]) - log(a[0]) + ln2;
}

Factors normal_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  // Most rows are not outside at all, and the logarithm of zero is slow.
  const Expr log_steepness = 0.5 * log(1 + square(outside));
  return {-inside * (0.5 * inside + outside), unit_normal(outside) - log(a[1]),
          log(a[1]) - log_steepness};
}

Factors laplace_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  return {-abs(inside), unit_laplace(outside) - log(a[1]), log(a[1])};
}

Factors logistic_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  return {-abs(inside) - 2 * log1p(exp(-abs(outside + inside))), -abs(outside) - log(a[1]),
          log(a[1])};
}

Factors lognormal_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto log_of = [](Expr bound) {
    return bound ? select(less(literal(bound, 0), bound), log(bound), literal(bound, -infinity))
                 : bound;
  };
  Factors factors = normal_factors(log(x), {log_of(bounds.lower), log_of(bounds.upper)}, a);
  factors.kernel = factors.kernel - log(x);
  return factors;
}

bool is_modest_shape(Expr shape) { return is_known_within(shape, 1 / modest_size, modest_size); }

/// A density in x^(shape - 1) is finite at `end` if the shape is fixed at 1.
Expr is_at_closed_end(Expr x, double end, Expr shape) {
  return !shape->varies() && is_known_to_hold(x, end)
             ? equal(x, literal(x, end)) * equal(shape, literal(x, 1))
             : Expr();
}

ClosedEnd gamma_end(Expr x, const Exprs& a) { return {is_at_closed_end(x, 0, a[0]), log(a[1])}; }
ClosedEnd weibull_end(Expr x, const Exprs& a) { return {is_at_closed_end(x, 0, a[0]), -log(a[1])}; }

ClosedEnd beta_end(Expr x, const Exprs& a) {
  const Expr at_zero = is_at_closed_end(x, 0, a[0]);
  const Expr at_one = is_at_closed_end(x, 1, a[1]);
  return {combined(Op::Add, at_zero, at_one), select(x, log(a[0]), log(a[1]))};
}

Expr with_end(const ClosedEnd& end, Expr inside) {
  return end.is_there ? select(end.is_there, end.log_density, inside) : inside;
}

using Kernel = Expr (*)(Expr, const Ratio&);

template <Kernel Of>
Expr gamma_density(Expr x, const Exprs& a) {
  return with_end(gamma_end(x, a),
                  is_modest_shape(a[0])
                      ? a[0] * log(a[1]) - lgamma(a[0]) + (a[0] - 1) * log(x) - a[1] * x
                      : Of(a[0], {x * (a[1] / a[0]), log(x), log(a[1]) - log(a[0])}) - log(x));
}

template <Kernel Of>
Expr inv_gamma_density(Expr x, const Exprs& a) {
  return is_modest_shape(a[0])
             ? a[0] * log(a[1]) - lgamma(a[0]) - (a[0] + 1) * log(x) - a[1] / x
             : Of(a[0], {a[1] / a[0] / x, -log(x), log(a[1]) - log(a[0])}) - log(x);
}

template <Kernel Of>
Expr beta_density(Expr x, const Exprs& a) {
  const Expr log_x = log(x);
  const Expr log_rest = log1p(-x);
  if (is_modest_shape(a[0]) && is_modest_shape(a[1])) {
    return with_end(beta_end(x, a), lgamma(a[0] + a[1]) - lgamma(a[0]) - lgamma(a[1]) +
                                        (a[0] - 1) * log_x + (a[1] - 1) * log_rest);
  }
  const auto kernel = [](Expr shape, Expr other, Expr share, Expr log_share) {
    const Expr stretch = 1 + other / shape;
    return Of(shape, {share * stretch, log_share, log1p(other / shape)});
  };
  // Near 1 a parameter has fewer digits than the logarithm of its complement.
  const Expr rest = x->varies() ? exp(log_rest) : 1 - x;
  return with_end(beta_end(x, a), kernel(a[0], a[1], x, log_x) +
                                      kernel(a[1], a[0], rest, log_rest) -
                                      log_gamma_peak(a[0] + a[1]) - log_x - log_rest);
}

Expr weibull_log_power(Expr x, const Exprs& a) { return a[0] * (log(x) - log(a[1])); }

Expr weibull_density(Expr x, const Exprs& a) {
  const Expr log_power = weibull_log_power(x, a);
  return with_end(weibull_end(x, a), log(a[0]) - log(x) + log_power - exp(log_power));
}

Expr weibull_tail(Tail tail, Expr x, const Exprs& a) {
  return unit_exponential_tail(tail, weibull_log_power(x, a));
}

Expr uniform_log_mass(const Interval& between, const Exprs& a) {
  const auto [lower, upper] = between & Interval{a[0], a[1]};
  return select(less(lower, upper), log(upper - lower) - log(a[1] - a[0]),
                literal(lower, -infinity));
}

/// A draw that rounds to an end that the support leaves out takes the nearest number inside.
double above_zero(double draw) { return std::max(draw, std::numeric_limits<double>::min()); }
double inside_unit(double draw) { return std::min(above_zero(draw), std::nextafter(1.0, 0.0)); }

double draw_gamma(Rng& rng, Draw a) {
  return above_zero(a[0] < Rng::small_shape ? std::exp(rng.log_gamma(a[0]) - std::log(a[1]))
                                            : rng.gamma(a[0]) / a[1]);
}

double draw_inv_gamma(Rng& rng, Draw a) {
  return a[0] < Rng::small_shape ? std::exp(std::log(a[1]) - rng.log_gamma(a[0]))
                                 : a[1] / rng.gamma(a[0]);
}

double gamma_log_mean_exp(double shape, double rate, double t) {
  return t < rate ? -shape * std::log1p(-t / rate) : none;
}

double log_mean_exp_by_quadrature(const char* name, Draw a, double t) {
  return Window::of({find_distribution(name), false}).log_mean_exp(a, {}, t);
}

double weibull_log_mean_exp(Draw a, double t) {
  return a[0] > 1    ? log_mean_exp_by_quadrature("weibull", a, t)
         : a[0] == 1 ? gamma_log_mean_exp(1, 1 / a[1], t)
                     : none;
}

double uniform_log_mean_exp(double lower, double upper, double t) {
  const double rise = t * (upper - lower);
  return t * upper + std::log(-std::expm1(-rise) / rise);
}

Peak at_location(Draw a) { return {a[0], 2 * a[1]}; }
Peak at_log_ratio(Draw a) { return {std::log(a[0]) - std::log(a[1])}; }
Peak at_log_scale(Draw a) { return {std::log(a[0])}; }

/// Student's t is a normal whose precision is a gamma variate.
Distribution::Mixing student_mixing(Expr half_freedom) {
  return {find_distribution("gamma"),
          {half_freedom, half_freedom},
          -0.5,
          [](Rng& rng, Draw a, double z) { return math::student_precision_given(rng, a[0], z); }};
}

/// A Laplace variable is a normal whose variance is an exponential variate.
Distribution::Mixing laplace_mixing(const Exprs& a) {
  return {
      find_distribution("exponential"), {literal(a[0], 0.5)}, 0.5, [](Rng& rng, Draw, double z) {
        return math::laplace_variance_given(rng, z);
      }};
}

Distribution::Argument positive(const char* name) { return {name, Range::Positive}; }

std::vector<Distribution> real_distributions() {
  const auto location = location_argument();
  const auto scale = scale_argument();
  const auto freedom = positive("degrees of freedom");
  return {
      {.name = "normal",
       .arguments = {location, scale},
       .support = Range::Real,
       .log_density = location_scale<unit_normal>,
       .log_tail = shifted_tail<log_normal_cdf>,
       .draw = [](Rng& rng, Draw a) { return a[0] + a[1] * rng.normal(); },
       .mean = [](Draw a) { return a[0]; },
       .log_mean_exp = [](Draw a, double t) { return t * a[0] + t * t * a[1] * a[1] / 2; },
       .profile = {.peak = at_location,
                   .mean =
                       [](const Part& p) {
                         return partial::normal_mean(p, p.arguments[0], p.arguments[1]);
                       },
                   .log_mean_exp =
                       [](const Part& p, double t) {
                         return partial::normal_log_mean_exp(p, p.arguments[0], p.arguments[1], t);
                       }},
       .is_location_scale = true,
       .is_symmetric = true,
       .gaussian = GaussianForm::OfValue,
       .is_scale_mixture = true,
       .factors = normal_factors},
      {.name = "student_t",
       .arguments = {freedom, location, scale},
       .support = Range::Real,
       .log_density =
           [](Expr x, const Exprs& a) {
             return unit_student_t((x - a[1]) / a[2], a[0]) - log(a[2]);
           },
       .log_tail =
           [](Tail tail, Expr x, const Exprs& a) {
             return student_cdf(towards(tail, (x - a[1]) / a[2]), a[0]);
           },
       .draw = [](Rng& rng, Draw a) { return a[1] + a[2] * rng.student_t(a[0]); },
       .mean = [](Draw a) { return a[0] > 1 ? a[1] : none; },
       .profile = {.peak = [](Draw a) { return at_location(a + 1); },
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::student_mean(p, a[0], a[1], a[2]);
                       }},
       .is_location_scale = true,
       .is_symmetric = true,
       .is_scale_mixture = true,
       .mixing = [](const Exprs& a) { return student_mixing(0.5 * a[0]); }},
      {.name = "cauchy",
       .arguments = {location, scale},
       .support = Range::Real,
       .log_density = location_scale<unit_cauchy>,
       .log_tail = shifted_tail<cauchy_cdf>,
       .draw = [](Rng& rng, Draw a) { return a[0] + a[1] * rng.student_t(1); },
       .profile = {.peak = at_location,
                   .mean =
                       [](const Part& p) {
                         return partial::student_mean(p, 1, p.arguments[0], p.arguments[1]);
                       }},
       .is_location_scale = true,
       .is_symmetric = true,
       .is_scale_mixture = true,
       .mixing = [](const Exprs& a) { return student_mixing(literal(a[0], 0.5)); }},
      {.name = "laplace",
       .arguments = {location, scale},
       .support = Range::Real,
       .log_density = location_scale<unit_laplace>,
       .log_tail = shifted_tail<laplace_cdf>,
       .draw = [](Rng& rng, Draw a) { return a[0] + a[1] * rng.laplace(); },
       .mean = [](Draw a) { return a[0]; },
       .log_mean_exp =
           [](Draw a, double t) {
             return t * a[1] < 1 ? t * a[0] - std::log1p(-t * t * a[1] * a[1]) : none;
           },
       .profile = {.peak = at_location, .mean = partial::laplace_mean},
       .is_location_scale = true,
       .is_symmetric = true,
       .is_scale_mixture = true,
       .mixing = laplace_mixing,
       .factors = laplace_factors},
      {.name = "logistic",
       .arguments = {location, scale},
       .support = Range::Real,
       .log_density = location_scale<unit_logistic>,
       .log_tail = shifted_tail<logistic_cdf>,
       .draw = [](Rng& rng, Draw a) { return a[0] + a[1] * rng.logistic(); },
       .mean = [](Draw a) { return a[0]; },
       .log_mean_exp =
           [](Draw a, double t) {
             const double angle = pi * t * a[1];
             return t * a[1] < 1 ? t * a[0] + std::log(angle / std::sin(angle)) : none;
           },
       .profile = {.peak = at_location, .mean = partial::logistic_mean},
       .is_location_scale = true,
       .is_symmetric = true,
       .factors = logistic_factors},
      {.name = "flat",
       .arguments = {},
       .support = Range::Real,
       .log_density = [](Expr x, const Exprs&) { return literal(x, 0); },
       .is_scale_mixture = true},
  };
}

std::vector<Distribution> positive_distributions() {
  const auto location = location_argument();
  const auto scale = scale_argument();
  const auto shape = positive("shape");
  const Distribution::Argument rate{"rate", Range::Positive, Role::Rate};
  const auto freedom = positive("degrees of freedom");
  return {
      {.name = "exponential",
       .arguments = {rate},
       .support = Range::NonNegative,
       .log_density = [](Expr x, const Exprs& a) { return log(a[0]) - a[0] * x; },
       .log_tail = [](Tail tail, Expr x,
                      const Exprs& a) { return tail_from_upper(tail, -a[0] * x); },
       .draw = [](Rng& rng, Draw a) { return rng.exponential() / a[0]; },
       .mean = [](Draw a) { return 1 / a[0]; },
       .log_mean_exp = [](Draw a, double t) { return gamma_log_mean_exp(1, a[0], t); },
       .profile = {.peak = [](Draw a) { return Peak{-std::log(a[0])}; },
                   .mean = [](const Part& p) { return partial::gamma_mean(p, 1, p.arguments[0]); },
                   .log_mean_exp =
                       [](const Part& p, double t) {
                         return partial::gamma_log_mean_exp(p, 1, p.arguments[0], t);
                       }}},
      {.name = "half_normal",
       .arguments = {scale},
       .support = Range::NonNegative,
       .log_density = half<unit_normal>,
       .log_tail = half_normal_tail,
       .draw = [](Rng& rng, Draw a) { return a[0] * std::abs(rng.normal()); },
       .mean = [](Draw a) { return a[0] * std::sqrt(2 / pi); },
       .log_mean_exp =
           [](Draw a, double t) {
             return t * t * a[0] * a[0] / 2 + ln2 + math::log_normal_cdf(t * a[0]);
           },
       .profile = {.peak = at_log_scale,
                   .mean =
                       [](const Part& p) {
                         return partial::normal_mean(partial::unfolded(p), 0, p.arguments[0]);
                       },
                   .log_mean_exp =
                       [](const Part& p, double t) {
                         return partial::normal_log_mean_exp(partial::unfolded(p), 0,
                                                             p.arguments[0], t);
                       }}},
      {.name = "half_cauchy",
       .arguments = {scale},
       .support = Range::NonNegative,
       .log_density = half<unit_cauchy>,
       .log_tail =
           [](Tail tail, Expr x, const Exprs& a) {
             return cauchy_cdf(tail == Tail::Upper ? -x / a[0] : -a[0] / x) + ln2;
           },
       .draw = [](Rng& rng, Draw a) { return a[0] * std::abs(rng.student_t(1)); },
       .profile = {.peak = at_log_scale,
                   .mean =
                       [](const Part& p) {
                         return partial::student_mean(partial::unfolded(p), 1, 0, p.arguments[0]);
                       }}},
      {.name = "half_student_t",
       .arguments = {freedom, scale},
       .support = Range::NonNegative,
       .log_density =
           [](Expr x, const Exprs& a) { return unit_student_t(x / a[1], a[0]) - log(a[1]) + ln2; },
       .log_tail = [](Tail tail, Expr x,
                      const Exprs& a) { return half_student_tail(tail, x, a[0], a[1]); },
       .draw = [](Rng& rng, Draw a) { return a[1] * std::abs(rng.student_t(a[0])); },
       .mean =
           [](Draw a) {
             return a[0] > 1 ? 2 * a[1] * a[0] / (a[0] - 1) * std::exp(math::log_student_peak(a[0]))
                             : none;
           },
       .profile = {.peak = [](Draw a) { return at_log_scale(a + 1); },
                   .mean =
                       [](const Part& p) {
                         return partial::student_mean(partial::unfolded(p), p.arguments[0], 0,
                                                      p.arguments[1]);
                       }}},
      {.name = "lognormal",
       .arguments = {location, scale},
       .support = Range::Positive,
       .log_density =
           [](Expr x, const Exprs& a) { return location_scale<unit_normal>(log(x), a) - log(x); },
       .log_tail = [](Tail tail, Expr x,
                      const Exprs& a) { return shifted_tail<log_normal_cdf>(tail, log(x), a); },
       .draw = [](Rng& rng, Draw a) { return above_zero(std::exp(a[0] + a[1] * rng.normal())); },
       .mean = [](Draw a) { return std::exp(a[0] + a[1] * a[1] / 2); },
       .profile = {.peak = at_location,
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::size_biased_mean(p, a[0] + a[1] * a[1] / 2, "lognormal",
                                                          {a[0] + a[1] * a[1], a[1]});
                       }},
       .link = Link::Log,
       .gaussian = GaussianForm::OfLog,
       .factors = lognormal_factors},
      {.name = "gamma",
       .arguments = {shape, rate},
       .support = Range::Positive,
       .log_density = gamma_density<gamma_kernel>,
       .log_tail = [](Tail tail, Expr x,
                      const Exprs& a) { return gamma_tail(tail, a[0], log(a[1]) + log(x)); },
       .draw = draw_gamma,
       .mean = [](Draw a) { return a[0] / a[1]; },
       .log_mean_exp = [](Draw a, double t) { return gamma_log_mean_exp(a[0], a[1], t); },
       .profile = {.peak = at_log_ratio,
                   .mean =
                       [](const Part& p) {
                         return partial::gamma_mean(p, p.arguments[0], p.arguments[1]);
                       },
                   .log_mean_exp =
                       [](const Part& p, double t) {
                         return partial::gamma_log_mean_exp(p, p.arguments[0], p.arguments[1], t);
                       }},
       .summable_log_density = gamma_density<summable_gamma_kernel>,
       .closed_end = gamma_end},
      {.name = "inv_gamma",
       .arguments = {shape, scale},
       .support = Range::Positive,
       .log_density = inv_gamma_density<gamma_kernel>,
       .log_tail =
           [](Tail tail, Expr x, const Exprs& a) {
             return gamma_tail(opposite(tail), a[0], log(a[1]) - log(x));
           },
       .draw = draw_inv_gamma,
       .mean = [](Draw a) { return a[0] > 1 ? a[1] / (a[0] - 1) : none; },
       .profile = {.peak = [](Draw a) { return Peak{-at_log_ratio(a).place}; },
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::size_biased_mean(p, std::log(a[1] / (a[0] - 1)),
                                                          "inv_gamma", {a[0] - 1, a[1]});
                       }},
       .summable_log_density = inv_gamma_density<summable_gamma_kernel>},
      {.name = "weibull",
       .arguments = {shape, scale},
       .support = Range::Positive,
       .log_density = weibull_density,
       .log_tail = weibull_tail,
       .draw = [](Rng& rng,
                  Draw a) { return above_zero(a[1] * std::pow(rng.exponential(), 1 / a[0])); },
       .mean = [](Draw a) { return a[1] * std::tgamma(1 + 1 / a[0]); },
       .log_mean_exp = weibull_log_mean_exp,
       .profile = {.peak = [](Draw a) { return Peak{std::log(a[1]), 1 / a[0]}; },
                   .mean = partial::weibull_mean},
       .closed_end = weibull_end},
      {.name = "half_flat",
       .arguments = {},
       .support = Range::NonNegative,
       .log_density = [](Expr x, const Exprs&) { return literal(x, 0); }},
  };
}

std::vector<Distribution> interval_distributions() {
  return {
      {.name = "uniform",
       .arguments = {{"lower bound", Range::Real, Role::LowerBound},
                     {"upper bound", Range::Real, Role::UpperBound}},
       .support = Range::Real,
       .log_density = [](Expr, const Exprs& a) { return -log(a[1] - a[0]); },
       .log_tail =
           [](Tail tail, Expr x, const Exprs& a) {
             return log((tail == Tail::Lower ? x - a[0] : a[1] - x) / (a[1] - a[0]));
           },
       .draw = [](Rng& rng, Draw a) { return a[0] + (a[1] - a[0]) * rng.uniform(); },
       .mean = [](Draw a) { return (a[0] + a[1]) / 2; },
       .log_mean_exp = [](Draw a, double t) { return uniform_log_mean_exp(a[0], a[1], t); },
       .profile = {.peak = [](Draw a) { return Peak{a[0], a[1] - a[0]}; },
                   .mean = [](const Part& p) { return (p.bounds.lower + p.bounds.upper) / 2; },
                   .log_mean_exp =
                       [](const Part& p, double t) {
                         return uniform_log_mean_exp(p.bounds.lower, p.bounds.upper, t);
                       }},
       .limits = [](const Exprs& a) { return Interval{a[0], a[1]}; },
       .own_log_mass = uniform_log_mass},
      {.name = "beta",
       .arguments = {positive("first shape"), positive("second shape")},
       .support = Range::OpenUnit,
       .log_density = beta_density<gamma_kernel>,
       .log_tail = [](Tail tail, Expr x,
                      const Exprs& a) { return beta_tail(tail, a[0], a[1], log(x) - log1p(-x)); },
       .draw = [](Rng& rng, Draw a) { return inside_unit(rng.beta(a[0], a[1])); },
       .mean = [](Draw a) { return a[0] / (a[0] + a[1]); },
       .log_mean_exp = [](Draw a, double t) { return log_mean_exp_by_quadrature("beta", a, t); },
       .profile = {.peak = at_log_ratio,
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::size_biased_mean(p, -std::log1p(a[1] / a[0]), "beta",
                                                          {a[0] + 1, a[1]});
                       }},
       .summable_log_density = beta_density<summable_gamma_kernel>,
       .closed_end = beta_end},
  };
}

}  // namespace

std::vector<Distribution> continuous_distributions() {
  std::vector<Distribution> all = real_distributions();
  for (const auto& family : {positive_distributions(), interval_distributions()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace cenote::ir
