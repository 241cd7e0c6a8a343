#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/node.h"
#include "math/random.h"

namespace cenote::ir {

/// The values that a variable or an argument may take. A bound may be infinite.
enum class Range { Real, Positive, NonNegative, Probability, OpenUnit, Binary, Count, Bound };

bool contains(Range range, double value);
/// 1 where `value` is in the range, else 0; nothing where that is certain.
Expr contains(Range range, Expr value);
/// "positive", to follow "must be".
std::string describe(Range range);

/// What a linear predictor in the location is, of the typical value.
enum class Link { Identity, Log, Logit };

/// P(X <= x), or P(X > x).
enum class Tail { Lower, Upper };

/// An end that is not there is infinite. Both belong to it.
struct Interval {
  Expr lower;
  Expr upper;

  /// 1 or 0, or nothing if there is no end.
  Expr contains(Expr value) const;
  Interval operator&(const Interval& other) const;
};

/// Which ends of an interval are given.
struct Ends {
  bool lower = false;
  bool upper = false;
};

/// All that Cenote knows of a distribution. Differentiation supplies its gradient.
struct Distribution {
  struct Argument {
    const char* name;
    Range range;
    std::string owner;  // in a composite, the distribution whose argument it is
    Ends infinite;      // the infinities that it may be, as the log of a rate of zero is
  };

  /// A log density as a sum, of which only the kernel depends on the value.
  struct Factors {
    Expr kernel;
    Expr constant;
    /// Of the kernel's integral beyond a single bound, if that is thousands of scales out.
    Expr log_far_integral;
  };

  /// 1 where a value is at an end that the support leaves out, but has a finite density there.
  struct ClosedEnd {
    Expr is_there;
    Expr log_density;
  };

  std::string name;
  std::vector<Argument> arguments;
  Range support;
  /// With its normalising constant, for arguments and values in range.
  std::function<Expr(Expr value, const Exprs& arguments)> log_density;
  /// For a value that has some of the mass on each side. Null if improper, as `draw` is.
  std::function<Expr(Tail tail, Expr value, const Exprs& arguments)> log_tail;
  std::function<double(Rng& rng, const double* arguments)> draw;

  /// E[x], and log E[exp(t x)]. Each is null, or gives NaN, where it is infinite or not known.
  std::function<double(const double* arguments)> mean;
  std::function<double(const double* arguments, double t)> log_mean_exp;

  Link link = Link::Identity;
  /// How the arguments narrow the support, if they do.
  std::function<Interval(const Exprs& arguments)> limits;
  bool is_composite = false;
  bool is_symmetric = false;  // about its location, the last argument but one
  /// The two of a mixture.
  std::vector<const Distribution*> parts;

  /// For a truncation, in which the constant cancels. The kernel is small between these bounds
  /// even if they lie far out in a tail.
  std::function<Factors(Expr value, const Interval& bounds, const Exprs& arguments)> factors;
  /// If there is an equal of `log_density` in which rows with the same arguments can be summed
  /// beforehand. Their sum has all its digits, but a single row may not.
  std::function<Expr(Expr value, const Exprs& arguments)> summable_log_density;
  /// If there is a better way than by the tails.
  std::function<Expr(const Interval& between, const Exprs& arguments)> own_log_mass;
  /// Gives nothing unless the value is data that reach such an end.
  std::function<ClosedEnd(Expr value, const Exprs& arguments)> closed_end;

  bool is_proper() const { return draw != nullptr; }
  bool is_discrete() const { return support == Range::Binary || support == Range::Count; }
  bool is_unbounded() const { return support == Range::Real && !limits; }
  /// The last two arguments shift and stretch the variable.
  bool is_location_scale() const { return is_unbounded() && is_proper() && !is_composite; }

  /// The least interval that holds the support.
  Interval interval(Graph& graph, const Exprs& given) const;
  /// 1 where a value is in `support` or at a closed end, else 0; nothing where that is certain.
  Expr admits(Expr value, const Exprs& given) const;
  /// The log probability of an interval with at least one end, wherever that lies.
  Expr log_mass(const Interval& between, const Exprs& given) const;
  /// The log density of a value in such an interval, given that it is there.
  Expr log_density_between(Expr value, const Interval& between, const Exprs& given) const;
  /// `log_tail`, for any value.
  Expr log_tail_anywhere(Tail tail, Expr value, const Exprs& given) const;

  /// NaN if there is no mass.
  double median(const double* given) const;

  /// Which of these arguments is out of range, if any; `draw` needs none to be.
  std::optional<std::size_t> first_invalid(std::span<const double> values) const;
  std::vector<std::string> argument_names() const;
  /// "the scale of normal".
  std::string describe_argument(std::size_t argument) const;
  /// "the scale of normal must be positive".
  std::string requirement(std::size_t argument) const;
};

const Distribution* find_distribution(const std::string& name);
std::vector<std::string> distribution_names();

// Composites take their parts' arguments in one list, and live as long as the process.

/// The weight, then the arguments of each.
const Distribution& mixture(const Distribution& first, const Distribution& second);
/// Its arguments, then each bound.
const Distribution& truncated(const Distribution& whole, Ends ends);
/// Its arguments, then for each end the limit and whether the value is at or beyond it. It has a
/// density only.
const Distribution& censored(const Distribution& observed, Ends ends);

}  // namespace cenote::ir
