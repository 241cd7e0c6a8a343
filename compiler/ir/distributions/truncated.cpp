#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/ir/distributions/between.h"
#include "compiler/ir/distributions/families.h"

namespace cenote::ir {
namespace {

std::string describe(const char* what, const Distribution& whole, Ends ends) {
  return fmt::format("{} {}{}", whole.name, what,
                     ends.lower == ends.upper ? ""
                     : ends.lower             ? " below"
                                              : " above");
}

Distribution::Argument bound_argument(const char* name, Role role, const Distribution& owner) {
  return {name, Range::Bound, role, {true, true}, owner.name};
}

/// Its functions take the arguments of the truncated distribution.
struct Truncation {
  const Distribution* whole;
  Ends ends;

  std::size_t own_count() const { return whole->arguments.size(); }
  Exprs own(const Exprs& a) const { return part_of(a, 0, own_count()); }
  Interval bounds(const Exprs& a) const {
    return {ends.lower ? a[own_count()] : Expr(), ends.upper ? a.back() : Expr()};
  }
  Bounds bounds(Draw a) const {
    return {ends.lower ? a[own_count()] : -infinity,
            ends.upper ? a[own_count() + (ends.lower ? 1 : 0)] : infinity};
  }

  const Between& between() const { return Between::of(*whole); }
  Expr log_total(const Exprs& a) const { return whole->log_mass(bounds(a), own(a)); }

  Expr log_tail(Tail tail, Expr x, const Exprs& a) const {
    Interval part = bounds(a);
    (tail == Tail::Lower ? part.upper : part.lower) =
        tail == Tail::Upper && whole->is_discrete() ? x + 1 : x;
    return whole->log_mass(part, own(a)) - log_total(a);
  }
};

void renormalise(Distribution& result, const Truncation& cut) {
  result.log_density = [cut](Expr x, const Exprs& a) {
    return cut.whole->log_density_between(x, cut.bounds(a), cut.own(a));
  };
  if (cut.whole->summable_log_density) {
    result.summable_log_density = [cut](Expr x, const Exprs& a) {
      return cut.whole->summable_log_density(x, cut.own(a)) - cut.log_total(a);
    };
  }
  result.log_tail = [cut](Tail tail, Expr x, const Exprs& a) { return cut.log_tail(tail, x, a); };
  result.draw = [cut](Rng& rng, Draw a) { return cut.between().draw(rng, a, cut.bounds(a)); };
  result.mean = [cut](Draw a) { return cut.between().mean(a, cut.bounds(a)); };
  result.log_mean_exp = [cut](Draw a, double t) {
    return cut.between().log_mean_exp(a, cut.bounds(a), t);
  };
}

/// A flat distribution between two ends is the uniform one. Where an end turns out to be infinite,
/// it stays flat and has no draws.
void make_uniform(Distribution& result, const Truncation& cut) {
  result.log_density = [cut](Expr x, const Exprs& a) {
    const Interval span = cut.whole->interval(*x->graph, {}) & cut.bounds(a);
    const Expr width = span.upper - span.lower;
    return width->varies() ? -log(width)
                           : select(equal(width, literal(x, infinity)), literal(x, 0), -log(width));
  };
  const auto at_share = [cut](Draw a, double share) {
    const auto [lower, upper] = cut.bounds(a);
    const double least = cut.whole->support == Range::Real ? lower : std::max(0.0, lower);
    return std::isfinite(upper - least) ? std::lerp(least, upper, share) : none;
  };
  result.draw = [=](Rng& rng, Draw a) { return at_share(a, rng.uniform()); };
  result.mean = [=](Draw a) { return at_share(a, 0.5); };
  result.log_mean_exp = [=](Draw a, double t) {
    const std::array ends{at_share(a, 0), at_share(a, 1)};
    return find_distribution("uniform")->log_mean_exp(ends.data(), t);
  };
}

Distribution make_truncated(const Truncation& cut, std::string name) {
  Distribution result = composite_of(*cut.whole, std::move(name));
  result.link = cut.whole->link;
  result.closed_end = cut.whole->closed_end;
  result.truncation = [cut](const Exprs& a) { return cut.bounds(a); };
  if (cut.ends.lower) {
    result.truncating_arguments.push_back(result.arguments.size());
    result.arguments.push_back(bound_argument("lower bound", Role::LowerBound, *cut.whole));
  }
  if (cut.ends.upper) {
    result.truncating_arguments.push_back(result.arguments.size());
    result.arguments.push_back(bound_argument("upper bound", Role::UpperBound, *cut.whole));
  }
  result.limits = [cut](const Exprs& a) {
    return cut.whole->limits ? cut.whole->limits(cut.own(a)) & cut.bounds(a) : cut.bounds(a);
  };
  if (cut.whole->is_proper()) {
    renormalise(result, cut);
  } else if (cut.ends.upper && (cut.ends.lower || cut.whole->support != Range::Real)) {
    make_uniform(result, cut);
  } else {
    result.log_density = cut.whole->log_density;
  }
  return result;
}

Distribution make_censored(const Distribution& observed, Ends ends, std::string name) {
  Distribution result = composite_of(observed, std::move(name));
  const std::size_t own_count = observed.arguments.size();
  for (const Role limit : {Role::LowerLimit, Role::UpperLimit}) {
    if (limit == Role::LowerLimit ? ends.lower : ends.upper) {
      result.arguments.push_back(bound_argument("limit", limit, observed));
      result.arguments.push_back(
          {.name = "censoring",
           .range = Range::Binary,
           .role = limit == Role::LowerLimit ? Role::CensoredBelow : Role::CensoredAbove,
           .owner = observed.name});
    }
  }
  result.link = observed.link;
  result.sides = observed.sides;
  result.log_density = [&observed, ends, own_count](Expr x, const Exprs& a) {
    const Exprs own = part_of(a, 0, own_count);
    Expr density = observed.log_density(x, own);
    if (ends.lower) {
      density = select(a[own_count + 1], observed.log_mass({{}, a[own_count]}, own), density);
    }
    return ends.upper ? select(a.back(), observed.log_mass({a[a.size() - 2], {}}, own), density)
                      : density;
  };
  return result;
}

}  // namespace

const Distribution& truncated(const Distribution& whole, Ends ends) {
  const std::string name = describe("truncated", whole, ends);
  return ends.lower || ends.upper
             ? remembered(name, [&] { return make_truncated({&whole, ends}, name); })
             : whole;
}

const Distribution& censored(const Distribution& observed, Ends ends) {
  const std::string name = describe("censored", observed, ends);
  return ends.lower || ends.upper
             ? remembered(name, [&] { return make_censored(observed, ends, name); })
             : observed;
}

}  // namespace cenote::ir
