#include "compiler/passes/linear_form.h"

#include <algorithm>

#include "compiler/ir/build.h"

namespace cenote::passes {
namespace {

using ir::Expr;
using ir::Op;
using Terms = std::vector<LinearTerm>;

/// Sums of shared sums could double the terms with each definition.
constexpr std::size_t most_terms = 1000;

LinearTerm whole(Expr node) {
  const Expr one = literal(node, 1);
  return node->varies() ? LinearTerm{one, node} : LinearTerm{node, one};
}

/// An axis that a term sums over cannot also be free around it.
bool would_capture(const Terms& terms, const ir::Axes& free) {
  return std::ranges::any_of(
      terms, [&](const LinearTerm& term) { return term.inner - free != term.inner; });
}

class Expansion {
 public:
  Expansion(Expr mean, ir::Axis row, const ir::ExprMap& locations)
      : row_(row), locations_(locations) {
    ir::Exprs roots{mean};
    ir::ExprSet effects;
    for (const auto& [effect, location] : locations) {
      roots.push_back(location);
      effects.insert(effect);
    }
    with_effects_ = ir::dependents(roots, effects);
    expand_under(roots);
  }

  const Terms& of(Expr node) const { return terms_.at(node); }

 private:
  void expand_under(const ir::Exprs& roots) {
    for (const Expr node : ir::reachable(roots, [&](Expr it) { return !terms_.contains(it); })) {
      if (terms_.contains(node)) {
        continue;
      }
      // An earlier rewrite may have given an effect a location that is newer than it.
      if (locations_.contains(node) && !terms_.contains(locations_.at(node))) {
        expand_under({locations_.at(node)});
      }
      const bool is_worth_expanding =
          with_effects_.contains(node) || (node->varies() && has(node->axes, row_));
      Terms terms = is_worth_expanding ? expand(node) : Terms();
      terms_[node] =
          terms.empty() || terms.size() > most_terms ? Terms{whole(node)} : std::move(terms);
    }
  }

  /// Nothing if the node is not linear.
  Terms expand(Expr node) const {
    const Expr one = literal(node, 1);
    switch (node->op) {
      case Op::Argument:
        return locations_.contains(node)
                   ? joined(of_location(locations_.at(node)), {{one, one, node}})
                   : Terms();
      case Op::Add:
        return joined(of(node->operands[0]), of(node->operands[1]));
      case Op::Subtract:
        return joined(of(node->operands[0]), times(of(node->operands[1]), -one));
      case Op::Negate:
        return times(of(node->operands[0]), -one);
      case Op::Multiply:
        return product(node->operands[0], node->operands[1]);
      case Op::Reduce:
        return reduced(node);
      case Op::Gather:
        return gathered(node);
      default:
        return {};
    }
  }

  Terms of_location(Expr location) const {
    return location->varies() ? of(location) : Terms{whole(location)};
  }

  static Terms joined(Terms first, const Terms& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  static Terms times(Terms terms, Expr number) { return times(std::move(terms), whole(number)); }

  static Terms times(Terms terms, const LinearTerm& other) {
    if (would_capture(terms, other.design->axes | other.factor->axes)) {
      return {};
    }
    for (LinearTerm& term : terms) {
      term.design = term.design * other.design;
      term.factor = term.factor * other.factor;
    }
    return terms;
  }

  Terms product(Expr a, Expr b) const {
    const auto is_single = [&](Expr side) {
      return of(side).size() == 1 && of(side)[0].inner.empty();
    };
    if (with_effects_.contains(b) || (!with_effects_.contains(a) && !is_single(b))) {
      std::swap(a, b);
    }
    return times(of(a), is_single(b) && !with_effects_.contains(b) ? of(b)[0] : whole(b));
  }

  Terms reduced(Expr node) const {
    Terms terms = of(node->operands[0]);
    if (!node->maps.empty() || has(node->summed, row_) || would_capture(terms, node->summed)) {
      return {};
    }
    for (LinearTerm& term : terms) {
      term.inner = term.inner | node->summed;
    }
    return terms;
  }

  Terms gathered(Expr node) const {
    Terms terms = of(node->operands[0]);
    if (would_capture(terms, sources_of(node->maps) | targets_of(node->maps))) {
      return {};
    }
    for (LinearTerm& term : terms) {
      for (Expr* part : {&term.design, &term.factor, &term.deviation}) {
        if (*part) {
          *part = gather(*part, node->maps);
        }
      }
    }
    return terms;
  }

  ir::Axis row_;
  const ir::ExprMap& locations_;
  ir::ExprSet with_effects_;
  std::unordered_map<Expr, Terms> terms_;
};

/// Leaves as `inner` only the axes along which there are separate coefficients.
LinearTerm with_fewest_columns(LinearTerm term) {
  const ir::Axes of_design =
      term.inner - term.factor->axes - (term.deviation ? term.deviation->axes : ir::Axes());
  term.design = sum(of_design, term.design);
  term.inner = term.inner - of_design;
  if (!term.deviation) {
    const ir::Axes of_factor = term.inner - term.design->axes;
    term.factor = sum(of_factor, term.factor);
    term.inner = term.inner - of_factor;
  }
  return term;
}

}  // namespace

Terms expand_linear(Expr mean, ir::Axis row, const ir::ExprMap& locations) {
  const Expansion expansion(mean, row, locations);
  Terms merged;
  for (const LinearTerm& raw : expansion.of(mean)) {
    const LinearTerm term = with_fewest_columns(raw);
    if (size_of(term.inner) == 0 || term.design->is_literal(0)) {
      continue;
    }
    const auto same = std::ranges::find_if(merged, [&](const LinearTerm& other) {
      return other.factor == term.factor && other.deviation == term.deviation &&
             other.inner == term.inner;
    });
    if (same == merged.end()) {
      merged.push_back(term);
    } else {
      same->design = same->design + term.design;
    }
  }
  return merged;
}

}  // namespace cenote::passes
