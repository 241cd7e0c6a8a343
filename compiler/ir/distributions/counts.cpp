// Each density has its textbook form for modest counts, and for the others one as gamma kernels.

#include <cmath>

#include "compiler/ir/distributions/families.h"
#include "compiler/ir/distributions/partial_means.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

using Factors = Distribution::Factors;
using Part = Profile::Part;
using Peak = Profile::Peak;

/// count * logarithm, which is 0 for a count of 0 even if the logarithm is -infinity.
Expr times(Expr count, Expr logarithm) { return zero_where_zero(count, count * logarithm); }

/// The same, but linear in the count unless the data have an edge that needs it.
Expr times_if_finite(Expr count, Expr logarithm) {
  return may_be_infinite(logarithm).empty() ? count * logarithm : times(count, logarithm);
}

/// log(a (a + 1) ... (a + k - 1) / a^k), however large a is.
Expr log_rising_ratio(Expr a, Expr k) {
  return (a + k) * log1p(k / a) - k - log_gamma_peak(a + k) + log_gamma_peak(a);
}

/// For a modest k.
Expr log_choose(Expr n, Expr k) {
  const Expr base = n - k + 1;
  return log_rising_ratio(base, k) + k * log(base) - lgamma(k + 1);
}

/// A kernel of a count that is a shape, so that no rows can share their work.
Expr count_kernel(Expr count, Expr log_ratio) {
  return log_gamma_peak(count) - count * exp_excess(log_ratio);
}

/// The logarithms of a chance and of its complement.
struct Chances {
  Expr success;
  Expr failure;
};

Chances chances_of_probability(Expr p) { return {log(p), log1p(-p)}; }
Chances chances_of_log_odds(Expr x) { return {-softplus(-x), -softplus(x)}; }

Expr binomial_density(Expr y, Expr n, const Chances& chances) {
  const Expr rest = n - y;
  const Expr trials_alone = times(y, chances.success) + times(rest, chances.failure);
  if (is_modest_count(y)) {
    return log_choose(n, y) + trials_alone;
  }
  const Expr inside = count_kernel(y, log1p(rest / y) + chances.success) +
                      count_kernel(rest, log1p(y / rest) + chances.failure) - log_gamma_peak(n) +
                      log(n / (y * rest));
  return select(y * rest, inside, trials_alone);
}

template <Chances (*Of)(Expr)>
Factors binomial_factors(Expr y, const Interval& bounds, const Exprs& a) {
  const auto [success, failure] = Of(a[1]);
  const Expr most = elementwise(Op::Min, {a[0], bounds.upper});
  return {log_choose(a[0], y) + times(y, success) + times(most - y, failure),
          times(a[0] - most, failure)};
}

Expr binomial_logit_density(Expr y, const Exprs& a) {
  return is_modest_count(y) && may_be_infinite(a[1]).empty()
             ? log_choose(a[0], y) + y * a[1] - a[0] * softplus(a[1])
             : binomial_density(y, a[0], chances_of_log_odds(a[1]));
}

Expr bernoulli_logit_density(Expr y, const Exprs& a) {
  return may_be_infinite(a[0]).empty() ? y * a[0] - softplus(a[0])
                                       : -softplus(select(y, -a[0], a[0]));
}

Expr binomial_tail(Tail tail, Expr k, Expr n, Expr log_odds) {
  return beta_tail(tail, n - k, k + 1, -log_odds);
}

/// The rarer outcome is the one whose chance has all its digits.
double draw_by_log_odds(Rng& rng, Draw a) {
  return a[1] > 10 ? a[0] - rng.binomial(a[0], math::inv_logit(-a[1]))
                   : rng.binomial(a[0], math::inv_logit(a[1]));
}

Factors poisson_factors(Expr y, const Interval& /*bounds*/, const Exprs& a) {
  return {times(y, log(a[0])) - lgamma(y + 1), -a[0]};
}

Factors poisson_log_factors(Expr y, const Interval& /*bounds*/, const Exprs& a) {
  // Only data can be known to be finite.
  return {(y->varies() ? times(y, a[0]) : times_if_finite(y, a[0])) - lgamma(y + 1), -exp(a[0])};
}

Expr poisson_density(Expr y, Expr log_rate, const Factors& textbook) {
  if (is_modest_count(y)) {
    return textbook.kernel + textbook.constant;
  }
  // The logarithms of neighbouring counts may be the same double.
  const Expr excess = (-textbook.constant - y) / y;
  const Expr log_ratio =
      select(less(abs(excess), literal(y, 0.5)), log1p(excess), log_rate - log(y));
  return select(y, count_kernel(y, log_ratio) - log(y), textbook.constant);
}

Expr poisson_tail(Tail tail, Expr k, Expr log_rate) {
  return gamma_tail(opposite(tail), k + 1, log_rate);
}

Factors neg_binomial_factors(Expr y, const Interval& /*bounds*/, const Exprs& a) {
  const Expr log_spread = log1p(a[0] / a[1]);
  return {log_rising_ratio(a[1], y) - lgamma(y + 1) + times(y, log(a[0])) - y * log_spread,
          -a[1] * log_spread};
}

Expr neg_binomial_density(Expr y, const Exprs& a) {
  const Factors textbook = neg_binomial_factors(y, {}, a);
  if (is_modest_count(y)) {
    return textbook.kernel + textbook.constant;
  }
  const Expr dispersion = a[1];
  const Expr inside = count_kernel(y, log1p(dispersion / y) - log1p(dispersion / a[0])) +
                      count_kernel(dispersion, log1p(y / dispersion) - log1p(a[0] / dispersion)) -
                      log_gamma_peak(y + dispersion) - log(y);
  return select(y, inside, textbook.constant);
}

/// Successes and failures are negative binomial counts, given their sum. With means that add up to
/// that sum, no large terms cancel.
Expr beta_binomial_density(Expr y, const Exprs& a) {
  const Expr trials = a[0];
  const Expr both = a[1] + a[2];
  return neg_binomial_density(y, {trials * (a[1] / both), a[1]}) +
         neg_binomial_density(trials - y, {trials * (a[2] / both), a[2]}) -
         neg_binomial_density(trials, {trials, both});
}

double bernoulli_quantile(double mean, double probability, Rng& /*rng*/) {
  return std::isnan(mean) ? mean : static_cast<double>(probability > 1 - mean);
}

/// Where the sum would be long, the counts vary little, and a random one serves.
double poisson_quantile(double mean, double probability, Rng& rng) {
  constexpr double longest_sum = 50;
  if (!(mean < longest_sum)) {
    return std::isfinite(mean) ? rng.poisson(mean) : mean;
  }
  double count = 0;
  double mass = std::exp(-mean);
  double left = probability - mass;
  while (left > 0 && mass > 0) {
    mass *= mean / ++count;
    left -= mass;
  }
  return count;
}

Interval up_to_trials(const Exprs& a) { return {{}, a[0]}; }

}  // namespace

std::vector<Distribution> count_distributions() {
  const Distribution::Argument trials{"trials", Range::Count, Role::Trials};
  const Distribution::Argument probability{"probability", Range::Probability, Role::Mean};
  const Distribution::Argument log_odds{"log odds", Range::Real, Role::Mean, {true, true}};
  return {
      {.name = "bernoulli",
       .arguments = {probability},
       .support = Range::Binary,
       .log_density = [](Expr y, const Exprs& a) { return select(y, log(a[0]), log1p(-a[0])); },
       .log_tail = [](Tail tail, Expr,
                      const Exprs& a) { return tail == Tail::Upper ? log(a[0]) : log1p(-a[0]); },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(1, a[0]); },
       .mean = [](Draw a) { return a[0]; },
       .profile = {.peak = [](Draw a) { return Peak{std::round(a[0])}; }},
       .quantile_given_mean = bernoulli_quantile,
       .outcomes = {0, 1}},
      {.name = "bernoulli_logit",
       .arguments = {log_odds},
       .support = Range::Binary,
       .log_density = bernoulli_logit_density,
       .log_tail = [](Tail tail, Expr,
                      const Exprs& a) { return -softplus(tail == Tail::Upper ? -a[0] : a[0]); },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(1, math::inv_logit(a[0])); },
       .mean = [](Draw a) { return math::inv_logit(a[0]); },
       .profile = {.peak = [](Draw a) { return Peak{a[0] > 0 ? 1.0 : 0}; }},
       .link = Link::Logit,
       .quantile_given_mean = bernoulli_quantile,
       .outcomes = {0, 1}},
      {.name = "binomial",
       .arguments = {trials, probability},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return binomial_density(y, a[0], chances_of_probability(a[1]));
           },
       .log_tail =
           [](Tail tail, Expr k, const Exprs& a) {
             return binomial_tail(tail, k, a[0], log(a[1]) - log1p(-a[1]));
           },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(a[0], a[1]); },
       .mean = [](Draw a) { return a[0] * a[1]; },
       .profile = {.peak = [](Draw a) { return Peak{std::floor((a[0] + 1) * a[1])}; },
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::size_biased_count(p, a[0] * a[1], "binomial",
                                                           {a[0] - 1, a[1]});
                       }},
       .limits = up_to_trials,
       .factors = binomial_factors<chances_of_probability>},
      {.name = "binomial_logit",
       .arguments = {trials, log_odds},
       .support = Range::Count,
       .log_density = binomial_logit_density,
       .log_tail = [](Tail tail, Expr k,
                      const Exprs& a) { return binomial_tail(tail, k, a[0], a[1]); },
       .draw = draw_by_log_odds,
       .mean = [](Draw a) { return a[0] * math::inv_logit(a[1]); },
       .profile = {.peak =
                       [](Draw a) { return Peak{std::floor((a[0] + 1) * math::inv_logit(a[1]))}; },
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::size_biased_count(p, a[0] * math::inv_logit(a[1]),
                                                           "binomial_logit", {a[0] - 1, a[1]});
                       }},
       .link = Link::Logit,
       .limits = up_to_trials,
       .factors = binomial_factors<chances_of_log_odds>},
      {.name = "poisson",
       .arguments = {{"rate", Range::NonNegative, Role::Mean}},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return poisson_density(y, log(a[0]), poisson_factors(y, {}, a));
           },
       .log_tail = [](Tail tail, Expr k,
                      const Exprs& a) { return poisson_tail(tail, k, log(a[0])); },
       .draw = [](Rng& rng, Draw a) { return rng.poisson(a[0]); },
       .mean = [](Draw a) { return a[0]; },
       .profile = {.peak = [](Draw a) { return Peak{std::floor(a[0])}; },
                   .mean =
                       [](const Part& p) {
                         return partial::size_biased_count(p, p.arguments[0], "poisson",
                                                           {p.arguments[0]});
                       }},
       .factors = poisson_factors,
       .quantile_given_mean = poisson_quantile},
      {.name = "poisson_log",
       .arguments = {{"log rate", Range::Real, Role::Mean, {.lower = true}}},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return poisson_density(y, a[0], poisson_log_factors(y, {}, a));
           },
       .log_tail = [](Tail tail, Expr k, const Exprs& a) { return poisson_tail(tail, k, a[0]); },
       .draw = [](Rng& rng, Draw a) { return rng.poisson(std::exp(a[0])); },
       .mean = [](Draw a) { return std::exp(a[0]); },
       .profile = {.peak = [](Draw a) { return Peak{std::floor(std::exp(a[0]))}; },
                   .mean =
                       [](const Part& p) {
                         return partial::size_biased_count(p, std::exp(p.arguments[0]),
                                                           "poisson_log", {p.arguments[0]});
                       }},
       .link = Link::Log,
       .factors = poisson_log_factors,
       .quantile_given_mean = poisson_quantile},
      {.name = "neg_binomial",
       .arguments = {{"mean", Range::NonNegative, Role::Mean}, {"dispersion", Range::Positive}},
       .support = Range::Count,
       .log_density = neg_binomial_density,
       .log_tail =
           [](Tail tail, Expr k, const Exprs& a) {
             return beta_tail(tail, a[1], k + 1, log(a[1]) - log(a[0]));
           },
       .draw = [](Rng& rng, Draw a) { return rng.poisson(a[0] * rng.gamma(a[1]) / a[1]); },
       .mean = [](Draw a) { return a[0]; },
       .profile = {.peak = [](Draw a) { return Peak{std::floor(a[0] - a[0] / a[1])}; },
                   .mean =
                       [](const Part& p) {
                         const Draw a = p.arguments;
                         return partial::size_biased_count(p, a[0], "neg_binomial",
                                                           {a[0] + a[0] / a[1], a[1] + 1});
                       }},
       .factors = neg_binomial_factors},
      // It may have two peaks, and its tails have no form but their sum, so it takes no bounds.
      {.name = "beta_binomial",
       .arguments = {trials, {"first shape", Range::Positive}, {"second shape", Range::Positive}},
       .support = Range::Count,
       .log_density = beta_binomial_density,
       .draw = [](Rng& rng, Draw a) { return rng.binomial(a[0], rng.beta(a[1], a[2])); },
       .mean = [](Draw a) { return a[0] / (1 + a[2] / a[1]); },
       .limits = up_to_trials},
  };
}

}  // namespace cenote::ir
