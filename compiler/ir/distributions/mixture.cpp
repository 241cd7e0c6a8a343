#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "compiler/ir/distributions/families.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

Expr log_density_anywhere(const Distribution& part, Expr x, const Exprs& given) {
  Expr density = part.log_density(x, given);
  const Exprs conditions{part.admits(x, given),
                         part.limits ? part.limits(given).contains(x) : Expr()};
  for (const Expr is_inside : conditions) {
    if (is_inside) {
      density = select(is_inside, density, literal(x, -infinity));
    }
  }
  return density;
}

/// 1 where the value is at one of the distribution's atoms, and else 0.
Expr is_at_atom(const Distribution& law, Expr x, const Exprs& given) {
  Expr is_there = literal(x, 0);
  for (const std::size_t position : law.atoms) {
    is_there = elementwise(Op::Max, {is_there, equal(x, given[position])});
  }
  return is_there;
}

/// Its functions take the arguments of the whole mixture.
struct Parts {
  const Distribution* first;
  const Distribution* second;

  std::size_t start_of_second() const { return 1 + first->arguments.size(); }
  Exprs of_first(const Exprs& a) const { return part_of(a, 1, first->arguments.size()); }
  Exprs of_second(const Exprs& a) const {
    return part_of(a, start_of_second(), second->arguments.size());
  }

  template <typename Log>
  Expr mix(const Exprs& a, const Log& log_of) const {
    return log_sum(log(a[0]) + log_of(*first, of_first(a)),
                   log1p(-a[0]) + log_of(*second, of_second(a)));
  }

  /// A density counts for nothing beside a mass at the same value.
  Expr log_density(Expr x, const Exprs& a, bool is_discrete) const {
    const bool has_hurdle = !is_discrete && !(first->atoms.empty() && second->atoms.empty());
    return mix(a, [&](const Distribution& part, const Exprs& own) {
      const Expr density = log_density_anywhere(part, x, own);
      if (!has_hurdle) {
        return density;
      }
      const Expr is_at_any =
          is_at_atom(*first, x, of_first(a)) + is_at_atom(*second, x, of_second(a));
      return select(is_at_any * (1 - is_at_atom(part, x, own)), literal(x, -infinity), density);
    });
  }

  Interval hull(const Exprs& a) const {
    const Interval one = first->interval(*a[0]->graph, of_first(a));
    const Interval other = second->interval(*a[0]->graph, of_second(a));
    const auto outer = [](Op op, Expr x, Expr y) {
      return x && y ? elementwise(op, {x, y}) : Expr();
    };
    return {outer(Op::Min, one.lower, other.lower), outer(Op::Max, one.upper, other.upper)};
  }

  Distribution::ClosedEnd closed_end(Expr x, const Exprs& a) const {
    const Expr one = first->closed_end ? first->closed_end(x, of_first(a)).is_there : Expr();
    const Expr other = second->closed_end ? second->closed_end(x, of_second(a)).is_there : Expr();
    return {combined(Op::Add, one, other)};
  }

  // A part with no weight need have no mean.

  double mean(Draw a) const {
    const auto share = [](double weight, const Distribution& part, Draw own) {
      return weight == 0 ? 0 : part.mean ? weight * part.mean(own) : none;
    };
    return share(a[0], *first, a + 1) + share(1 - a[0], *second, a + start_of_second());
  }

  double log_mean_exp(Draw a, double t) const {
    const auto log_share = [t](double weight, const Distribution& part, Draw own) {
      return weight == 0         ? -infinity
             : part.log_mean_exp ? std::log(weight) + part.log_mean_exp(own, t)
                                 : none;
    };
    return math::log_sum(log_share(a[0], *first, a + 1),
                         log_share(1 - a[0], *second, a + start_of_second()));
  }
};

/// A point beside counts is a count.
Range support_beside(const Distribution& part, const Distribution& other) {
  return &part == &atom() && other.is_discrete() ? Range::Count : part.support;
}

Distribution make_mixture(const Parts& parts, std::string name) {
  const auto& [first, second] = parts;
  Distribution mixed{
      std::move(name),
      {{.name = "weight", .range = Range::Probability, .owner = "mixture"}},
      joint_support(support_beside(*first, *second), support_beside(*second, *first))};
  for (const Distribution* part : {first, second}) {
    for (const std::size_t position : part->atoms) {
      mixed.atoms.push_back(mixed.arguments.size() + position);
    }
    std::ranges::copy(composite_of(*part, "").arguments, std::back_inserter(mixed.arguments));
  }
  mixed.is_composite = true;
  mixed.link = first->link == second->link ? first->link : Link::Identity;
  mixed.log_density = [parts, is_discrete = mixed.is_discrete()](Expr x, const Exprs& a) {
    return parts.log_density(x, a, is_discrete);
  };
  if (first->log_tail && second->log_tail) {
    mixed.log_tail = [parts](Tail tail, Expr x, const Exprs& a) {
      return parts.mix(a, [&](const Distribution& part, const Exprs& own) {
        return part.log_tail_anywhere(tail, x, own);
      });
    };
  }
  mixed.draw = [parts](Rng& rng, Draw a) {
    return rng.uniform() < a[0] ? parts.first->draw(rng, a + 1)
                                : parts.second->draw(rng, a + parts.start_of_second());
  };
  mixed.parts = {first, second};
  mixed.own_log_mass = [parts](const Interval& between, const Exprs& a) {
    return parts.mix(
        a, [&](const Distribution& part, const Exprs& own) { return part.log_mass(between, own); });
  };
  mixed.closed_end = [parts](Expr x, const Exprs& a) { return parts.closed_end(x, a); };
  mixed.mean = [parts](Draw a) { return parts.mean(a); };
  mixed.log_mean_exp = [parts](Draw a, double t) { return parts.log_mean_exp(a, t); };
  if (first->limits || second->limits) {
    mixed.limits = [parts](const Exprs& a) { return parts.hull(a); };
  }
  return mixed;
}

}  // namespace

Expr log_sum(Expr a, Expr b) {
  const Expr is_ordered = less(a, b);
  const Expr smaller = select(is_ordered, a, b);
  const Expr larger = select(is_ordered, b, a);
  return larger +
         log1p(exp(select(equal(smaller, literal(a, -infinity)), smaller, smaller - larger)));
}

Range joint_support(Range first, Range second) {
  for (const Range widest : {Range::Real, Range::Count, Range::NonNegative, Range::Positive}) {
    if (first == widest || second == widest) {
      return widest;
    }
  }
  return first;
}

const Distribution& mixture(const Distribution& first, const Distribution& second) {
  const std::string name = fmt::format("mixture({}, {})", first.name, second.name);
  return remembered(name, [&] { return make_mixture({&first, &second}, name); });
}

}  // namespace cenote::ir
