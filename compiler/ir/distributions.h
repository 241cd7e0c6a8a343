#pragma once

#include <cmath>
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

/// What an argument does to the variable. Passes go by this, and never by a name or a position.
enum class Role {
  Other,     // nothing that a pass may rely on
  Location,  // shifts the variable, or its logarithm
  Scale,     // stretches it
  Rate,      // shrinks it, as the reciprocal of a scale
  Mean,      // sets the mean, through the link: a rate, a probability, log odds
  LowerBound,
  UpperBound,
  LowerLimit,  // of censoring
  UpperLimit,
  CensoredBelow,  // whether the value is at or beyond that limit
  CensoredAbove,
  Trials,       // the most that a count can be
  Correlation,  // a matrix over the axis of one draw
  Points,       // of a process, from which its correlation follows
};

/// What one draw fills.
enum class DrawShape {
  Element,
  Vector,             // one axis
  Simplex,            // the last subscript, with shares that sum to 1
  CorrelationMatrix,  // a dimension, twice
};

/// What is normal about the location and with the scale: the variable, or its logarithm.
enum class GaussianForm { None, OfValue, OfLog };

/// An interval in numbers. Both ends belong to it.
struct Bounds {
  double lower = -HUGE_VAL;
  double upper = HUGE_VAL;
};

/// What quadrature, and means between bounds, need beyond the density and the tails.
struct Profile {
  struct Peak {
    double place;
    double width = 1;
  };

  /// The distribution between bounds that lie within the support, and hold this mass.
  struct Part {
    const double* arguments;
    Bounds bounds;
    double log_mass;
  };

  /// Of the density of the value, its logarithm or its log odds: whichever has no bounds. That
  /// density must have one peak and no pole.
  Peak (*peak)(const double* arguments) = nullptr;

  // Closed forms of E[x] and log E[exp(t x)]. Where one is null or not finite, quadrature is used.
  double (*mean)(const Part& part) = nullptr;
  double (*log_mean_exp)(const Part& part, double t) = nullptr;
};

struct Random;
struct SplitPrior;

/// All that Cenote knows of a distribution. Differentiation supplies its gradient. Structure that
/// it does not declare is taken to be absent, so that no rewrite applies.
struct Distribution {
  struct Argument {
    const char* name;  // for messages
    Range range;
    Role role = Role::Other;
    Ends infinite;      // the infinities that it may be, as the log of a rate of zero is
    std::string owner;  // in a composite, the distribution whose argument it is

    /// It moves the variable and may be any number, as a location or log odds may.
    bool takes_linear_predictor() const { return range == Range::Real && role != Role::Other; }
  };

  /// Given a variate v of this distribution, the variable is normal with the sd scale * v^power.
  struct Mixing {
    const Distribution* distribution;
    Exprs arguments;
    double power;
    /// Draws v, given the values of those arguments and the variable in units of its scale.
    double (*draw_given)(Rng& rng, const double* arguments, double z);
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
  /// With `limits`, it decides the map to unconstrained space: a logarithm from one finite end, and
  /// log odds between two. A joint distribution has `split` instead.
  Range support;
  /// With its normalising constant, for arguments and values in range. Null if joint.
  std::function<Expr(Expr value, const Exprs& arguments)> log_density;
  /// For a value that has some of the mass on each side. Null if improper or joint, as `draw` is,
  /// and for a few others, which then take no bounds.
  std::function<Expr(Tail tail, Expr value, const Exprs& arguments)> log_tail;
  std::function<double(Rng& rng, const double* arguments)> draw;

  /// E[x], and log E[exp(t x)]. Each is null, or gives NaN, where it is infinite or not known.
  std::function<double(const double* arguments)> mean;
  std::function<double(const double* arguments, double t)> log_mean_exp;
  /// Needed by each distribution with a `draw`, except composites.
  Profile profile;

  Link link = Link::Identity;
  /// How the arguments narrow the support, if they do.
  std::function<Interval(const Exprs& arguments)> limits;

  // The structure that rewrites use.

  /// The distribution of (variable - location) / scale depends on neither, and has no bounds.
  bool is_location_scale = false;
  /// It is location-scale, and symmetric about the location.
  bool is_symmetric = false;
  GaussianForm gaussian = GaussianForm::None;
  /// It is normal, given the variate of `mixing` if it has one. Without a scale it is flat.
  bool is_scale_mixture = false;
  Mixing (*mixing)(const Exprs& arguments) = nullptr;

  DrawShape draw_shape = DrawShape::Element;
  /// Of a joint distribution: the statement in terms of variates that are drawn element by element,
  /// and that their own supports map to unconstrained space.
  SplitPrior (*split)(const Random& whole, bool has_stored_draws) = nullptr;

  // Of composites, whose arguments keep the roles that they have in the parts.

  bool is_composite = false;
  /// The two of a mixture.
  std::vector<const Distribution*> parts;
  /// The two of an `else`.
  std::vector<const Distribution*> sides;
  /// The bounds of a truncation.
  std::function<Interval(const Exprs& arguments)> truncation;
  /// Their positions. A role would not tell them from the bounds of a truncated uniform.
  std::vector<std::size_t> truncating_arguments;

  // Optional forms that are quicker, or keep more digits.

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
  /// Of a count whose mean is all that matters. Where the count varies little, a draw may stand in.
  double (*quantile_given_mean)(double mean, double probability, Rng& rng) = nullptr;
  /// A log distribution function of a shape and a standardised value that no expression gives, in
  /// the form of those in math/tails.h. `computed_log_cdf` calls it from an expression.
  double (*unit_log_cdf)(double by, double shape, double z) = nullptr;

  /// All its values, if they are a fixed few: 0 and 1, or the codes of labels.
  std::vector<double> outcomes;
  /// Of a distribution of labels: writes the probability of each outcome.
  std::function<void(const double* arguments, std::span<double> into)> probabilities;
  /// Of one whose argument is an array along this axis: the same with a number for each label.
  const Distribution* by_label = nullptr;
  Axis label_axis;
  /// The positions of the arguments that are values with a mass of their own, as in a hurdle.
  std::vector<std::size_t> atoms;

  /// The elements of one draw depend on one another.
  bool is_joint() const { return draw_shape != DrawShape::Element; }
  bool is_proper() const { return draw != nullptr || is_joint() || by_label != nullptr; }
  bool is_discrete() const {
    return support == Range::Binary || support == Range::Count || !outcomes.empty();
  }
  bool is_unbounded() const { return support == Range::Real && !limits && outcomes.empty(); }
  /// The variable, or its logarithm, is the location plus the scale times symmetric noise.
  bool has_symmetric_noise() const { return is_symmetric || gaussian != GaussianForm::None; }

  /// Of the first argument with this role.
  std::optional<std::size_t> position_of(Role role) const;
  /// That one among `given`, or nothing.
  Expr argument(Role role, const Exprs& given) const;
  /// The position of the first argument that takes a linear predictor.
  std::optional<std::size_t> linear_predictor() const;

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
  /// The mean or, with a slope t, the value whose exp(t x) is the expected one. NaN if there is
  /// none.
  double expected_value(const double* given, std::optional<double> slope) const;

  /// Which of these arguments is out of range, if any; `draw` needs none to be.
  std::optional<std::size_t> first_invalid(std::span<const double> values) const;
  std::vector<std::string> argument_names() const;
  /// "the scale of normal".
  std::string describe_argument(std::size_t position) const;
  /// "the scale of normal must be positive".
  std::string requirement(std::size_t position) const;
};

const Distribution* find_distribution(const std::string& name);
std::vector<std::string> distribution_names();

/// The improper uniform distribution on the real line.
const Distribution& flat();
const Distribution& normal();
/// All its mass is at its argument, and its log density counts as 0.
const Distribution& point();
/// `point(value)` as a part of a mixture.
const Distribution& atom();
/// As `flat`, for a Gaussian walk whose density has been given the form of a likelihood.
const Distribution& walk();
/// `normal(location, scale) correlated by matrix`, with those three arguments.
const Distribution& correlated_normal();
/// A Gaussian process. Its arguments are the location, the scale, the correlation of each two
/// distinct inputs, their points, and 1 for each element that a fit has stored.
const Distribution& process_normal();

// Composites take their parts' arguments in one list, and live as long as the process.

/// The weight, then the arguments of each.
const Distribution& mixture(const Distribution& first, const Distribution& second);
/// Its arguments, then each bound.
const Distribution& truncated(const Distribution& whole, Ends ends);
/// Its arguments, then for each end the limit and whether the value is at or beyond it. It has a
/// density only.
const Distribution& censored(const Distribution& observed, Ends ends);

/// The arguments of each, then a flag that is 1 where the second holds.
const Distribution& either(const Distribution& first, const Distribution& second);
/// Its arguments, then a number that multiplies its log density. It has a density only.
const Distribution& weighted(const Distribution& unweighted);

}  // namespace cenote::ir
