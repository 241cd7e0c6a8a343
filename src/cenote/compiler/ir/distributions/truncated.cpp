#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "cenote/compiler/ir/distributions/between.h"
#include "cenote/compiler/ir/distributions/families.h"

namespace cenote::ir {
namespace {

std::string describe(const char* what, const Distribution& whole, Ends ends) {
  return fmt::format("{} {}{}", whole.name, what,
                     ends.lower == ends.upper ? ""
                     : ends.lower             ? " below"
                                              : " above");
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
  Between::Bounds bounds(Draw a) const {
    return {ends.lower ? a[own_count()] : -infinity,
            ends.upper ? a[own_count() + (ends.lower ? 1 : 0)] : infinity};
  }

  Expr log_total(const Exprs& a) const { return whole->log_mass(bounds(a), own(a)); }

  Expr log_tail(Tail tail, Expr x, const Exprs& a) const {
    Interval part = bounds(a);
    (tail == Tail::Lower ? part.upper : part.lower) =
        tail == Tail::Upper && whole->is_discrete() ? x + 1 : x;
    return whole->log_mass(part, own(a)) - log_total(a);
  }
};

void renormalise(Distribution& result, const Truncation& cut) {
  const auto between = std::make_shared<const Between>(*cut.whole);
  result.log_density = [cut](Expr x, const Exprs& a) {
    return cut.whole->log_density(x, cut.own(a)) - cut.log_total(a);
  };
  result.log_tail = [cut](Tail tail, Expr x, const Exprs& a) { return cut.log_tail(tail, x, a); };
  result.draw = [=](Rng& rng, Draw a) { return between->draw(rng, a, cut.bounds(a)); };
  result.mean = [=](Draw a) { return between->mean(a, cut.bounds(a)); };
  result.log_mean_exp = [=](Draw a, double t) {
    return between->log_mean_exp(a, cut.bounds(a), t);
  };
}

Distribution make_truncated(const Truncation& cut, std::string name) {
  Distribution result = composite_of(*cut.whole, std::move(name));
  if (cut.ends.lower) {
    result.arguments.push_back({"lower bound", Range::Bound, cut.whole->name});
  }
  if (cut.ends.upper) {
    result.arguments.push_back({"upper bound", Range::Bound, cut.whole->name});
  }
  result.limits = [cut](const Exprs& a) {
    return cut.whole->limits ? cut.whole->limits(cut.own(a)) & cut.bounds(a) : cut.bounds(a);
  };
  if (cut.whole->is_proper()) {
    renormalise(result, cut);
  } else if (cut.ends.upper && (cut.ends.lower || cut.whole->support != Range::Real)) {
    // A flat distribution between two ends is the uniform one.
    const double least = cut.whole->support == Range::Real ? -infinity : 0;
    result.log_density = [cut](Expr x, const Exprs& a) {
      const Interval span = cut.whole->interval(*x->graph, {}) & cut.bounds(a);
      return -log(span.upper - span.lower);
    };
    result.draw = [=](Rng& rng, Draw a) {
      return std::lerp(std::max(least, cut.bounds(a).lower), cut.bounds(a).upper, rng.uniform());
    };
  }
  return result;
}

Distribution make_censored(const Distribution& observed, Ends ends, std::string name) {
  Distribution result = composite_of(observed, std::move(name));
  const std::size_t own_count = observed.arguments.size();
  for (int end = 0; end < (ends.lower && ends.upper ? 2 : 1); ++end) {
    result.arguments.push_back({"limit", Range::Bound, observed.name});
    result.arguments.push_back({"censoring", Range::Binary, observed.name});
  }
  result.log_density = [&observed, ends, own_count](Expr x, const Exprs& a) {
    const Exprs own = part_of(a, 0, own_count);
    Expr density = observed.log_density(x, own);
    if (ends.lower) {
      density = select(a[own_count + 1], observed.log_mass({{}, a[own_count]}, own), density);
    }
    return ends.upper ? select(a.back(), observed.log_mass({a[a.size() - 2], {}}, own), density)
                      : density;
  };
  return {.name = result.name,
          .arguments = result.arguments,
          .support = result.support,
          .log_density = result.log_density,
          .is_composite = true};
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
