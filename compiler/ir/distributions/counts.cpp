// Each density has its textbook form for modest counts, and for the others one as gamma kernels.

#include <cmath>

#include "compiler/ir/distributions/families.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

using Factors = Distribution::Factors;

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

Interval up_to_trials(const Exprs& a) { return {{}, a[0]}; }

}  // namespace

std::vector<Distribution> count_distributions() {
  const Distribution::Argument trials{"trials", Range::Count};
  const Distribution::Argument probability{"probability", Range::Probability};
  const Distribution::Argument log_odds{"log odds", Range::Real, "", {true, true}};
  return {
      {"bernoulli",
       {probability},
       Range::Binary,
       [](Expr y, const Exprs& a) { return select(y, log(a[0]), log1p(-a[0])); },
       [](Tail tail, Expr, const Exprs& a) {
         return tail == Tail::Upper ? log(a[0]) : log1p(-a[0]);
       },
       [](Rng& rng, Draw a) { return rng.binomial(1, a[0]); },
       [](Draw a) { return a[0]; }},
      {"bernoulli_logit",
       {log_odds},
       Range::Binary,
       bernoulli_logit_density,
       [](Tail tail, Expr, const Exprs& a) {
         return -softplus(tail == Tail::Upper ? -a[0] : a[0]);
       },
       [](Rng& rng, Draw a) { return rng.binomial(1, math::inv_logit(a[0])); },
       [](Draw a) { return math::inv_logit(a[0]); },
       nullptr,
       Link::Logit},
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
       .link = Link::Logit,
       .limits = up_to_trials,
       .factors = binomial_factors<chances_of_log_odds>},
      {.name = "poisson",
       .arguments = {{"rate", Range::NonNegative}},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return poisson_density(y, log(a[0]), poisson_factors(y, {}, a));
           },
       .log_tail = [](Tail tail, Expr k,
                      const Exprs& a) { return poisson_tail(tail, k, log(a[0])); },
       .draw = [](Rng& rng, Draw a) { return rng.poisson(a[0]); },
       .mean = [](Draw a) { return a[0]; },
       .factors = poisson_factors},
      {.name = "poisson_log",
       .arguments = {{"log rate", Range::Real, "", {.lower = true}}},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return poisson_density(y, a[0], poisson_log_factors(y, {}, a));
           },
       .log_tail = [](Tail tail, Expr k, const Exprs& a) { return poisson_tail(tail, k, a[0]); },
       .draw = [](Rng& rng, Draw a) { return rng.poisson(std::exp(a[0])); },
       .mean = [](Draw a) { return std::exp(a[0]); },
       .link = Link::Log,
       .factors = poisson_log_factors},
      {.name = "neg_binomial",
       .arguments = {{"mean", Range::NonNegative}, {"dispersion", Range::Positive}},
       .support = Range::Count,
       .log_density = neg_binomial_density,
       .log_tail =
           [](Tail tail, Expr k, const Exprs& a) {
             return beta_tail(tail, a[1], k + 1, log(a[1]) - log(a[0]));
           },
       .draw = [](Rng& rng, Draw a) { return rng.poisson(a[0] * rng.gamma(a[1]) / a[1]); },
       .mean = [](Draw a) { return a[0]; },
       .factors = neg_binomial_factors},
  };
}

}  // namespace cenote::ir
