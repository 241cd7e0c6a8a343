#include <cmath>

#include "cenote/compiler/ir/distributions/families.h"
#include "cenote/math/special.h"

namespace cenote::ir {
namespace {

/// count * logarithm, which is 0 for a count of 0 even if the logarithm is -infinity.
Expr times(Expr count, Expr logarithm) { return zero_where_zero(count, count * logarithm); }

Expr log_choose(Expr n, Expr k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }

Expr binomial_tail(Tail tail, Expr k, Expr n, Expr success, Expr failure) {
  return beta_tail(tail, n - k, k + 1, failure, success);
}

Expr poisson_tail(Tail tail, Expr k, Expr rate) { return gamma_tail(opposite(tail), k + 1, rate); }

Interval up_to_trials(const Exprs& a) { return {{}, a[0]}; }

}  // namespace

std::vector<Distribution> count_distributions() {
  const Distribution::Argument trials{"trials", Range::Count};
  const Distribution::Argument probability{"probability", Range::Probability};
  const Distribution::Argument log_odds{"log odds", Range::Real};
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
       [](Expr y, const Exprs& a) { return y * a[0] - softplus(a[0]); },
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
             return log_choose(a[0], y) + times(y, log(a[1])) + times(a[0] - y, log1p(-a[1]));
           },
       .log_tail = [](Tail tail, Expr k,
                      const Exprs& a) { return binomial_tail(tail, k, a[0], a[1], 1 - a[1]); },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(a[0], a[1]); },
       .mean = [](Draw a) { return a[0] * a[1]; },
       .limits = up_to_trials},
      {.name = "binomial_logit",
       .arguments = {trials, log_odds},
       .support = Range::Count,
       .log_density =
           [](Expr y, const Exprs& a) {
             return log_choose(a[0], y) + y * a[1] - a[0] * softplus(a[1]);
           },
       .log_tail =
           [](Tail tail, Expr k, const Exprs& a) {
             return binomial_tail(tail, k, a[0], inv_logit(a[1]), inv_logit(-a[1]));
           },
       .draw = [](Rng& rng, Draw a) { return rng.binomial(a[0], math::inv_logit(a[1])); },
       .mean = [](Draw a) { return a[0] * math::inv_logit(a[1]); },
       .link = Link::Logit,
       .limits = up_to_trials},
      {"poisson",
       {{"rate", Range::NonNegative}},
       Range::Count,
       [](Expr y, const Exprs& a) { return times(y, log(a[0])) - a[0] - lgamma(y + 1); },
       [](Tail tail, Expr k, const Exprs& a) { return poisson_tail(tail, k, a[0]); },
       [](Rng& rng, Draw a) { return rng.poisson(a[0]); },
       [](Draw a) { return a[0]; }},
      {"poisson_log",
       {{"log rate", Range::Real}},
       Range::Count,
       [](Expr y, const Exprs& a) { return y * a[0] - exp(a[0]) - lgamma(y + 1); },
       [](Tail tail, Expr k, const Exprs& a) { return poisson_tail(tail, k, exp(a[0])); },
       [](Rng& rng, Draw a) { return rng.poisson(std::exp(a[0])); },
       [](Draw a) { return std::exp(a[0]); },
       nullptr,
       Link::Log},
      {"neg_binomial",
       {{"mean", Range::NonNegative}, {"dispersion", Range::Positive}},
       Range::Count,
       [](Expr y, const Exprs& a) {
         return lgamma(y + a[1]) - lgamma(a[1]) - lgamma(y + 1) + times(y, log(a[0])) -
                y * log(a[1]) - (y + a[1]) * log1p(a[0] / a[1]);
       },
       [](Tail tail, Expr k, const Exprs& a) {
         return beta_tail(tail, a[1], k + 1, a[1] / (a[0] + a[1]), a[0] / (a[0] + a[1]));
       },
       [](Rng& rng, Draw a) { return rng.poisson(a[0] * rng.gamma(a[1]) / a[1]); },
       [](Draw a) { return a[0]; }},
  };
}

}  // namespace cenote::ir
