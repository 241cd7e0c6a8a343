#pragma once

#include <limits>

#include "compiler/ir/build.h"
#include "compiler/ir/distributions.h"
#include "compiler/ir/known.h"

/// What the files of this folder share.
namespace cenote::ir {

using Draw = const double*;

inline constexpr double none = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Distribution> continuous_distributions();
std::vector<Distribution> count_distributions();
std::vector<Distribution> joint_distributions();
Distribution skew_normal_distribution();
std::vector<Distribution> latency_distributions();
/// All that a program can name.
const std::vector<Distribution>& distributions();

/// The one of this name, which `make` is asked for if there is none yet.
const Distribution& remembered(const std::string& name, const std::function<Distribution()>& make);

/// A composite's start: the arguments and the support of `part`, and none of its structure.
Distribution composite_of(const Distribution& part, std::string name);

/// The least that holds both.
Range joint_support(Range first, Range second);

inline Distribution::Argument location_argument() {
  return {"location", Range::Real, Role::Location};
}
inline Distribution::Argument scale_argument() { return {"scale", Range::Positive, Role::Scale}; }

inline Expr log_normal_cdf(Expr z) { return elementwise(Op::LogNormalCdf, {z}); }
/// log Phi(w), plus w^2 / 2 where w is negative. Far out those two cancel, and a series stands in.
Expr log_scaled_normal_cdf(Expr w);
/// Either may be -infinity, or both.
Expr log_sum(Expr a, Expr b);

/// The two steps, in units of the scale, from the location to the nearest point within the bounds
/// and from there to the value. They have the same sign.
struct Steps {
  Expr outside;
  Expr inside;
};

inline Steps steps_to(Expr x, const Interval& bounds, Expr location, Expr scale) {
  Expr nearest = bounds.lower ? elementwise(Op::Max, {location, bounds.lower}) : location;
  nearest = bounds.upper ? elementwise(Op::Min, {nearest, bounds.upper}) : nearest;
  return {(nearest - location) / scale, (x - nearest) / scale};
}

inline Tail opposite(Tail tail) { return tail == Tail::Lower ? Tail::Upper : Tail::Lower; }

/// Of two things that may be missing.
inline Expr combined(Op op, Expr a, Expr b) {
  if (a && b) {
    return elementwise(op, {a, b});
  }
  return a ? a : b;
}

/// log(1 - exp(x))
inline Expr log_complement(Expr x) { return log(-expm1(x)); }

inline Expr tail_from_upper(Tail tail, Expr log_upper) {
  return tail == Tail::Upper ? log_upper : log_complement(log_upper);
}

/// The upper tail is exp(-exp(log_x)). A small x is the lower tail itself, and may underflow.
inline Expr unit_exponential_tail(Tail tail, Expr log_x) {
  return tail == Tail::Upper
             ? -exp(log_x)
             : select(less(log_x, literal(log_x, -40)), log_x, log_complement(-exp(log_x)));
}

// A shape of 1, as a count that cannot be zero has, gives a closed form.

inline Expr gamma_tail(Tail tail, Expr shape, Expr log_x) {
  return shape->is_literal(1) ? unit_exponential_tail(tail, log_x)
                              : elementwise(tail == Tail::Lower ? Op::LogGammaP : Op::LogGammaQ,
                                            {literal(shape, 0), shape, log_x});
}

inline Expr beta_tail(Tail tail, Expr a, Expr b, Expr log_odds) {
  if (b->is_literal(1)) {
    // The lower tail is x^a, which is exp(-a |log x|).
    const Expr log_of_size =
        select(less(log_odds, literal(a, 40)), log(softplus(-log_odds)), -log_odds);
    return unit_exponential_tail(opposite(tail), log(a) + log_of_size);
  }
  const Expr zero = literal(a, 0);
  return elementwise(Op::LogBetaI, tail == Tail::Lower ? Exprs{zero, a, b, log_odds}
                                                       : Exprs{zero, b, a, -log_odds});
}

/// Counts and shapes up to this size leave nine digits in the textbook form of a density, whose
/// terms are linear in the data and so cost least.
inline constexpr double modest_size = 1e7;
inline bool is_modest_count(Expr count) { return is_known_within(count, 0, modest_size); }

/// The ratio m / a of a gamma kernel, and its logarithm as a part from the value and a part from
/// the arguments.
struct Ratio {
  Expr value;
  Expr statistic;
  Expr shift;
};

/// log(m^a exp(-m) / gamma(a)), with no difference of large terms. Gamma, beta and Poisson
/// densities and their kin are sums of these.
Expr gamma_kernel(Expr a, const Ratio& ratio);
/// The same, as `summable_log_density` needs it.
Expr summable_gamma_kernel(Expr a, const Ratio& ratio);

inline Exprs part_of(const Exprs& all, std::size_t first, std::size_t count) {
  const std::span part = std::span(all).subspan(first, count);
  return {part.begin(), part.end()};
}

}  // namespace cenote::ir
