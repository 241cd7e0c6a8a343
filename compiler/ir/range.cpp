#include <cmath>

#include "compiler/ir/build.h"
#include "compiler/ir/distributions.h"
#include "support/error.h"

namespace cenote::ir {

bool contains(Range range, double value) {
  switch (range) {
    case Range::Real:
      return std::isfinite(value);
    case Range::Positive:
      return value > 0;
    case Range::NonNegative:
      return value >= 0;
    case Range::Probability:
      return value >= 0 && value <= 1;
    case Range::OpenUnit:
      return value > 0 && value < 1;
    case Range::Binary:
      return value == 0 || value == 1;
    case Range::Bound:
      return !std::isnan(value);
    case Range::Count:
      return value >= 0 && value == std::floor(value);
  }
  throw InternalError("unknown range");
}

Expr contains(Range range, Expr value) {
  if (value->op == Op::Literal) {
    return contains(range, value->literal) ? Expr() : literal(value, 0);
  }
  const Expr zero = literal(value, 0);
  const Expr one = literal(value, 1);
  const bool is_inv_logit =
      (value->op == Op::Gather ? value->operands[0] : value)->op == Op::InvLogit;
  switch (range) {
    case Range::Real:
    case Range::Bound:
      return {};
    case Range::Positive:
      return value->sign == Sign::Positive ? Expr() : less(zero, value);
    case Range::NonNegative:
      return value->sign != Sign::Any ? Expr() : less_equal(zero, value);
    case Range::Probability:
      return is_inv_logit ? Expr() : less_equal(zero, value) * less_equal(value, one);
    case Range::OpenUnit:
      return less(zero, value) * less(value, one);
    case Range::Binary:
      return equal(value, zero) + equal(value, one);
    case Range::Count:
      return less_equal(zero, value) * equal(value, elementwise(Op::Floor, {value}));
  }
  throw InternalError("unknown range");
}

std::string describe(Range range) {
  switch (range) {
    case Range::Real:
      return "finite";
    case Range::Positive:
      return "positive";
    case Range::NonNegative:
      return "zero or more";
    case Range::Probability:
      return "from 0 to 1";
    case Range::OpenUnit:
      return "above 0 and below 1";
    case Range::Binary:
      return "0 or 1";
    case Range::Bound:
      return "a number";
    case Range::Count:
      return "a whole number, zero or more";
  }
  throw InternalError("unknown range");
}

}  // namespace cenote::ir
