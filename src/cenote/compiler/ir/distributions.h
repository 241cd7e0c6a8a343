#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cenote/compiler/ir/node.h"
#include "cenote/math/random.h"

namespace cenote::ir {

/// The values that a variable or an argument may take.
enum class Range { Real, Positive, NonNegative, Probability, OpenUnit, Binary, Count };

bool contains(Range range, double value);
/// 1 where `value` is in the range, else 0; nothing where that is certain.
Expr contains(Range range, Expr value);
/// "positive", to follow "must be".
std::string describe(Range range);

/// What a linear predictor in the location is, of the typical value.
enum class Link { Identity, Log, Logit };

/// All that Cenote knows of a distribution. Differentiation supplies its gradient.
struct Distribution {
  struct Argument {
    const char* name;
    Range range;
  };

  std::string name;
  std::vector<Argument> arguments;
  Range support;
  /// With its normalising constant, for arguments and values in range.
  Expr (*log_density)(Expr value, const Exprs& arguments);
  double (*draw)(Rng& rng, const double* arguments);  // null if improper

  /// E[x], and log E[exp(t x)]. Each is null, or gives NaN, where it is infinite or not known.
  double (*mean)(const double* arguments) = nullptr;
  double (*log_mean_exp)(const double* arguments, double t) = nullptr;

  Link link = Link::Identity;

  /// The support is the interval from the first argument to the second.
  bool lies_between_arguments = false;
  /// The value cannot exceed the first argument.
  bool counts_successes = false;

  bool is_proper() const { return draw != nullptr; }
  bool is_discrete() const { return support == Range::Binary || support == Range::Count; }
  /// The last two arguments shift and stretch the variable.
  bool is_location_scale() const {
    return support == Range::Real && is_proper() && !lies_between_arguments;
  }

  /// Which of these arguments is out of range or not finite, if any; `draw` needs none to be.
  std::optional<std::size_t> first_invalid(std::span<const double> values) const;
  std::vector<std::string> argument_names() const;
  /// "the scale of normal must be positive".
  std::string requirement(std::size_t argument) const;
};

const Distribution* find_distribution(const std::string& name);
std::vector<std::string> distribution_names();

}  // namespace cenote::ir
