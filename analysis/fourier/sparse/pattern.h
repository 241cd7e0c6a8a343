#pragma once

#include <compare>
#include <map>

#include "analysis/fourier/spectrum.h"

namespace cenote::fourier {

/// A column of the regression: 1 in some configurations, and 0 in the others. A cost that only one
/// combination of d options pays is 2^d parities of one size, so it is learned as one pattern.
struct Pattern {
  enum class Kind {
    Odd,  // an odd number of its options are on
    All,  // each of its options has its value
  };

  Kind kind = Kind::All;
  std::map<std::uint32_t, bool> values;

  bool holds(const Configuration& configuration) const;

  /// Adds the parities of `weight` times this pattern.
  void expand(double weight, std::map<Parity, double>& coefficients) const;

  bool operator==(const Pattern&) const = default;
};

inline constexpr std::size_t highest_degree = 6;

}  // namespace cenote::fourier
