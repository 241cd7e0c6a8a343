// Azzalini's skew normal. With z = (x - location) / scale, its density is
// 2 phi(z) Phi(shape z) / scale, where phi and Phi are the normal density and distribution
// function.

#include <cmath>
#include <numbers>

#include "compiler/ir/distributions/families.h"
#include "compiler/ir/distributions/window.h"
#include "math/special.h"
#include "math/tails.h"

namespace cenote::ir {
namespace {

Expr skew_normal_density(Expr x, const Exprs& a) {
  const Expr z = (x - a[0]) / a[1];
  return unit_normal(z) + log_normal_cdf(a[2] * z) - log(a[1]) + std::numbers::ln2;
}

/// The mirror image of a skew normal has the opposite shape.
Expr skew_normal_tail(Tail tail, Expr x, const Exprs& a) {
  const Distribution& self = *find_distribution("skew_normal");
  const Expr z = (x - a[0]) / a[1];
  return tail == Tail::Lower ? computed_log_cdf(self, a[2], z) : computed_log_cdf(self, -a[2], -z);
}

/// On its short side the density falls as a normal's of precision 1 + shape^2 does.
Distribution::Factors skew_normal_factors(Expr x, const Interval& bounds, const Exprs& a) {
  const auto [outside, inside] = steps_to(x, bounds, a[0], a[1]);
  const auto precision_at = [&](Expr z) {
    return 1 + zero_where_zero(less(a[2] * z, literal(z, 0)), square(a[2]));
  };
  const Expr z = outside + inside;
  const Expr precision = precision_at(outside);
  const Expr log_steepness = 0.5 * (log(precision) + log(3 + precision * square(outside)));
  return {log_scaled_normal_cdf(a[2] * z) - precision_at(z) * inside * (0.5 * inside + outside),
          0.5 * std::log(2 / std::numbers::pi) - 0.5 * precision * square(outside) - log(a[1]),
          log_scaled_normal_cdf(a[2] * outside) + log(a[1]) - log_steepness};
}

/// The variable is this multiple of a half normal, plus an independent normal.
double half_normal_part(Draw a) { return a[1] * (a[2] / std::hypot(1, a[2])); }
double normal_part(Draw a) { return a[1] / std::hypot(1, a[2]); }

double draw_skew_normal(Rng& rng, Draw a) {
  const double half = std::abs(rng.normal());
  return a[0] + (half_normal_part(a) * half + normal_part(a) * rng.normal());
}

double skew_normal_log_mean_exp(Draw a, double t) {
  return t * a[0] + t * t * a[1] * a[1] / 2 + std::numbers::ln2 +
         math::log_normal_cdf(t * half_normal_part(a));
}

}  // namespace

Expr log_scaled_normal_cdf(Expr w) {
  const Expr small = 1 / square(w);
  const Expr series = log1p(small * (small * (3 - small * (15 - 105 * small)) - 1)) - log(-w) -
                      0.5 * std::log(2 * std::numbers::pi);
  return select(less(w, literal(w, -30)), series,
                log_normal_cdf(w) + 0.5 * square(elementwise(Op::Min, {w, literal(w, 0)})));
}

Distribution skew_normal_distribution() {
  return {
      .name = "skew_normal",
      .arguments = {location_argument(), scale_argument(), {"shape", Range::Real}},
      .support = Range::Real,
      .log_density = skew_normal_density,
      .log_tail = skew_normal_tail,
      .draw = draw_skew_normal,
      .mean = [](Draw a) { return a[0] + half_normal_part(a) * std::sqrt(2 / std::numbers::pi); },
      .log_mean_exp = skew_normal_log_mean_exp,
      // At the location the density has over half its peak's height, and changes fastest.
      .profile = {.peak = [](Draw a) { return Profile::Peak{a[0], normal_part(a)}; }},
      .is_location_scale = true,
      .factors = skew_normal_factors,
      .unit_log_cdf = math::log_skew_normal_cdf};
}

}  // namespace cenote::ir
