#pragma once

#include "compiler/ir/graph.h"

/// Builders of expressions. They simplify as they go, in ways that keep NaN a NaN.
namespace cenote::ir {

Expr elementwise(Op op, const Exprs& operands);

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
Expr operator-(Expr a);

/// A number in the graph of `beside`.
inline Expr literal(Expr beside, double value) { return beside->graph->literal(value); }
inline Expr operator+(Expr a, double b) { return a + literal(a, b); }
inline Expr operator-(Expr a, double b) { return a - literal(a, b); }
inline Expr operator+(double a, Expr b) { return literal(b, a) + b; }
inline Expr operator-(double a, Expr b) { return literal(b, a) - b; }
inline Expr operator*(double a, Expr b) { return literal(b, a) * b; }
inline Expr operator/(double a, Expr b) { return literal(b, a) / b; }

inline Expr exp(Expr a) { return elementwise(Op::Exp, {a}); }
inline Expr expm1(Expr a) { return elementwise(Op::Expm1, {a}); }
inline Expr log(Expr a) { return elementwise(Op::Log, {a}); }
inline Expr log1p(Expr a) { return elementwise(Op::Log1p, {a}); }
inline Expr sqrt(Expr a) { return elementwise(Op::Sqrt, {a}); }
inline Expr abs(Expr a) { return elementwise(Op::Abs, {a}); }
inline Expr lgamma(Expr a) { return elementwise(Op::Lgamma, {a}); }
/// a log a - a - lgamma(a)
Expr log_gamma_peak(Expr a);
/// exp(a) - 1 - a. Its caller often has a cheaper way to `power`, which is exp(a).
inline Expr exp_excess(Expr a, Expr power) { return elementwise(Op::ExpExcess, {a, power}); }
inline Expr exp_excess(Expr a) { return exp_excess(a, exp(a)); }
inline Expr inv_logit(Expr a) { return elementwise(Op::InvLogit, {a}); }
inline Expr pow(Expr a, Expr b) { return elementwise(Op::Power, {a, b}); }
inline Expr less(Expr a, Expr b) { return elementwise(Op::Less, {a, b}); }
inline Expr less_equal(Expr a, Expr b) { return elementwise(Op::LessEqual, {a, b}); }
inline Expr equal(Expr a, Expr b) { return elementwise(Op::Equal, {a, b}); }
inline Expr select(Expr condition, Expr a, Expr b) {
  return elementwise(Op::Select, {condition, a, b});
}
inline Expr square(Expr a) { return a * a; }
Expr softplus(Expr a);

// Log densities at location 0 and scale 1, which are also the slopes of their distribution
// functions.
Expr unit_normal(Expr z);
Expr unit_student_t(Expr z, Expr freedom);

/// `value`, but zero wherever `mask` is, even if `value` is NaN or infinite there.
inline Expr zero_where_zero(Expr mask, Expr value) { return select(mask, value, literal(mask, 0)); }

/// `a` as an array of doubles in memory with exactly these axes, as results and operands of
/// primitives must be.
Expr broadcast(Expr a, const Axes& axes);

Expr gather(Expr a, const IndexMaps& maps);
Expr sum(const Axes& axes, Expr a);
/// Adds `a`, over `summed`, onto the positions that the maps give.
Expr scatter(Expr a, const Axes& summed, const IndexMaps& maps);

/// The element of `array` at one position along `axis`: a gather onto a new axis of one position,
/// summed over it.
Expr at(Expr array, Axis axis, std::size_t position);

/// The same, but taken as near to the leaves as it goes, so that no work is done along the axis.
Expr at_from_leaves(Expr array, Axis axis, std::size_t position);

/// A whole number near the largest element along an axis. It has no gradient.
Expr near_largest(Expr values, Axis axis);
Expr log_sum_exp(Axis axis, Expr values);

/// The adjoint of a gather: adds `a`, over all of `domain`, onto the elements of an array with
/// these axes that the maps reach.
Expr scatter_onto(const Axes& array, Expr a, const Axes& domain, const IndexMaps& maps);

/// 1 at one position along `axis`, and 0 at the others.
Expr indicator(Graph& graph, Axis axis, std::size_t position);

/// `a`, whose axes are among `order`, as an array laid out in that order.
Expr laid_out(Expr a, const std::vector<Axis>& order);

/// The results of a primitive. Its operands come from `broadcast`.
Exprs call(std::shared_ptr<const Primitive> primitive, const Exprs& operands);

/// The operation of `node` on other operands.
Expr rebuild(Expr node, const Exprs& operands);

/// Rebuilds the roots from the leaves up. `step` gets each node with its operands already
/// rebuilt, and returns what stands in its place.
Exprs rewrite(const Exprs& roots,
              const std::function<Expr(Expr node, const Exprs& operands)>& step);

/// Replaces nodes; a replacement may itself contain nodes to replace, but not in a circle.
Exprs substitute(Exprs roots, const ExprMap& replacements);

/// `gather(a, {map})`, but with the gather moved as near to the leaves as it goes, so that
/// the work is done along the map's source.
Expr reindex(Expr a, const IndexMap& map);

}  // namespace cenote::ir
