#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Performance over binary options as a sum of parities (Zhang, Guo, Blais and Czarnecki, ASE
/// 2015).
namespace cenote::fourier {

/// A '0' or a '1' for each option.
using Configuration = std::string;

struct Measurement {
  Configuration configuration;
  double value;
};

/// Options, in rising order. Its sign is -1 where an odd number of them are on, and else 1.
using Parity = std::vector<std::uint32_t>;

double sign_of(const Parity& parity, const Configuration& configuration);

struct Term {
  Parity parity;
  double coefficient;
};

/// Known bounds of the target. Errors are stated on the scale that maps them to -1 and 1.
struct Range {
  double low;
  double high;

  double middle() const { return low / 2 + high / 2; }
  double half_width() const { return high / 2 - low / 2; }
  double scaled(double difference) const { return high > low ? difference / half_width() : 0; }
};

Range range_of(const std::vector<Measurement>& measurements);

struct Spectrum {
  /// The constant first, then by falling size.
  std::vector<Term> terms;
  /// Whether they sum to the target's logarithm.
  bool is_log = false;

  /// Puts the terms in their order, and adds a constant of 0 if there is none.
  void sort();

  double value(const Configuration& configuration) const;
  /// The value, clipped.
  double predict(const Configuration& configuration, const Range& range) const;

  /// For each term, the share of the sum of squared coefficients that it and those before it have.
  /// The constant has none.
  std::vector<double> energy_captured() const;
};

/// "a:b", or "1" for the constant.
std::string name_of(const Parity& parity, const std::vector<std::string>& options);

}  // namespace cenote::fourier
