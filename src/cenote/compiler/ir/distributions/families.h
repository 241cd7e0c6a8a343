#pragma once

#include <limits>

#include "cenote/compiler/ir/build.h"
#include "cenote/compiler/ir/distributions.h"

/// What the files of this folder share.
namespace cenote::ir {

using Draw = const double*;

inline constexpr double none = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Distribution> continuous_distributions();
std::vector<Distribution> count_distributions();

/// The one of this name, which `make` is asked for if there is none yet.
const Distribution& remembered(const std::string& name, const std::function<Distribution()>& make);

/// A composite's start: all of `part`, with its arguments marked as its own.
Distribution composite_of(const Distribution& part, std::string name);

inline Tail opposite(Tail tail) { return tail == Tail::Lower ? Tail::Upper : Tail::Lower; }

/// log(1 - exp(x))
inline Expr log_complement(Expr x) { return log(-elementwise(Op::Expm1, {x})); }

inline Expr tail_from_upper(Tail tail, Expr log_upper) {
  return tail == Tail::Upper ? log_upper : log_complement(log_upper);
}

inline Expr gamma_tail(Tail tail, Expr shape, Expr x) {
  return elementwise(tail == Tail::Lower ? Op::LogGammaP : Op::LogGammaQ, {shape, x});
}

inline Expr beta_tail(Tail tail, Expr a, Expr b, Expr x, Expr complement) {
  return elementwise(Op::LogBetaI, tail == Tail::Lower ? Exprs{a, b, x} : Exprs{b, a, complement});
}

inline Exprs part_of(const Exprs& all, std::size_t first, std::size_t count) {
  const std::span part = std::span(all).subspan(first, count);
  return {part.begin(), part.end()};
}

}  // namespace cenote::ir
