// What `else` and `weighted by` make of distributions.

#include <algorithm>
#include <numbers>

#include <fmt/format.h>

#include "compiler/ir/distributions/families.h"

namespace cenote::ir {
namespace {

/// Its functions take the arguments of both sides, and the flag.
struct Alternatives {
  const Distribution* first;
  const Distribution* second;

  std::size_t start_of_second() const { return first->arguments.size(); }
  std::size_t flag() const { return start_of_second() + second->arguments.size(); }
  Exprs of_first(const Exprs& a) const { return part_of(a, 0, start_of_second()); }
  Exprs of_second(const Exprs& a) const {
    return part_of(a, start_of_second(), second->arguments.size());
  }
  /// The second side says nothing of the support.
  bool is_open() const { return second == &flat() || second == &point(); }

  template <typename Of>
  Expr chosen(const Exprs& a, const Of& of) const {
    const Expr usual = of(*first, of_first(a));
    return select(a[flag()], of(*second, of_second(a)), usual);
  }

  std::pair<const Distribution&, Draw> chosen(Draw a) const {
    return {a[flag()] != 0 ? *second : *first, a[flag()] != 0 ? a + start_of_second() : a};
  }

  /// An end that one side lacks is left out.
  Interval limits(const Exprs& a) const {
    Graph& graph = *a[flag()]->graph;
    const Interval usual = first->interval(graph, of_first(a));
    const Interval other = is_open() ? Distribution{.support = first->support}.interval(graph, {})
                                     : second->interval(graph, of_second(a));
    const auto end = [&](Expr x, Expr y) { return x && y ? select(a[flag()], y, x) : Expr(); };
    return {end(usual.lower, other.lower), end(usual.upper, other.upper)};
  }
};

void add_draws_and_means(Distribution& result, const Alternatives& sides) {
  result.draw = [sides](Rng& rng, Draw a) {
    const auto [side, own] = sides.chosen(a);
    return side.draw ? side.draw(rng, own) : none;
  };
  result.mean = [sides](Draw a) {
    const auto [side, own] = sides.chosen(a);
    return side.mean ? side.mean(own) : none;
  };
  result.log_mean_exp = [sides](Draw a, double t) {
    const auto [side, own] = sides.chosen(a);
    return side.log_mean_exp ? side.log_mean_exp(own, t) : none;
  };
}

Distribution make_either(const Alternatives& sides, std::string name) {
  const Distribution& first = *sides.first;
  const Distribution& second = *sides.second;
  Distribution result = composite_of(first, std::move(name));
  std::ranges::copy(composite_of(second, "").arguments, std::back_inserter(result.arguments));
  result.arguments.push_back({.name = "flag", .range = Range::Binary, .owner = "else"});
  result.sides = {&first, &second};
  if (first.outcomes == second.outcomes) {
    result.outcomes = first.outcomes;
  }
  if (first.probabilities) {
    result.probabilities = [sides](Draw a, std::span<double> into) {
      const auto [side, own] = sides.chosen(a);
      side.probabilities(own, into);
    };
  }
  result.link = first.link;
  if (!sides.is_open()) {
    result.support = joint_support(first.support, second.support);
  }
  if (first.limits || second.limits) {
    result.limits = [sides](const Exprs& a) { return sides.limits(a); };
  }
  result.log_density = [sides](Expr x, const Exprs& a) {
    return sides.chosen(
        a, [&](const Distribution& side, const Exprs& own) { return side.log_density(x, own); });
  };
  add_draws_and_means(result, sides);
  if (!first.log_tail || !second.log_tail) {
    return result;
  }
  result.log_tail = [sides](Tail tail, Expr x, const Exprs& a) {
    return sides.chosen(a, [&](const Distribution& side, const Exprs& own) {
      return side.log_tail_anywhere(tail, x, own);
    });
  };
  result.own_log_mass = [sides](const Interval& between, const Exprs& a) {
    return sides.chosen(
        a, [&](const Distribution& side, const Exprs& own) { return side.log_mass(between, own); });
  };
  return result;
}

}  // namespace

const Distribution& point() {
  static const Distribution held{
      .name = "point",
      .arguments = {{.name = "table's value",
                     .range = Range::Real,
                     .owner = "a term that 'else flat()' leaves out"}},
      .support = Range::Real,
      .log_density = [](Expr x, const Exprs&) { return literal(x, 0); },
      // The middle of its jump, so that a value that is held has a residual of 0.
      .log_tail = [](Tail, Expr x, const Exprs&) { return literal(x, -std::numbers::ln2); },
      .draw = [](Rng&, Draw a) { return a[0]; },
      .mean = [](Draw a) { return a[0]; },
      .log_mean_exp = [](Draw a, double t) { return t * a[0]; },
      .own_log_mass = [](const Interval&, const Exprs& a) { return literal(a[0], 0); }};
  return held;
}

const Distribution& atom() {
  static const Distribution mass = [] {
    Distribution result = point();
    result.arguments = {{"value", Range::Real}};
    result.is_composite = true;  // so that no quadrature is tried
    result.atoms = {0};
    const auto log_of = [](Expr holds) {
      return select(holds, literal(holds, 0), literal(holds, -infinity));
    };
    result.log_density = [=](Expr x, const Exprs& a) { return log_of(equal(x, a[0])); };
    result.log_tail = [=](Tail tail, Expr x, const Exprs& a) {
      return log_of(tail == Tail::Lower ? less_equal(a[0], x) : less(x, a[0]));
    };
    result.own_log_mass = [=](const Interval& between, const Exprs& a) {
      return log_of(between.contains(a[0]));
    };
    return result;
  }();
  return mass;
}

const Distribution& walk() {
  static const Distribution open = [] {
    Distribution result = flat();
    result.name = "walk";
    // It counts as proper, since its rows determine it, but gives no draws by itself.
    result.draw = [](Rng&, Draw) { return none; };
    return result;
  }();
  return open;
}

const Distribution& either(const Distribution& first, const Distribution& second) {
  const std::string name = first.name + " else " + second.name;
  // Distributions of labels share their names.
  return remembered(fmt::format("{} else {}", fmt::ptr(&first), fmt::ptr(&second)),
                    [&] { return make_either({&first, &second}, name); });
}

const Distribution& weighted(const Distribution& unweighted) {
  const std::string name = "weighted " + unweighted.name;
  return remembered(fmt::format("weighted {}", fmt::ptr(&unweighted)), [&] {
    Distribution result = composite_of(unweighted, name);
    result.arguments.push_back({.name = "weight", .range = Range::Positive, .owner = name});
    result.link = unweighted.link;
    result.log_density = [&unweighted](Expr x, const Exprs& a) {
      return a.back() * unweighted.log_density(x, part_of(a, 0, a.size() - 1));
    };
    return result;
  });
}

}  // namespace cenote::ir
