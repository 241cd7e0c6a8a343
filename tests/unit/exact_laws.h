#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "math/random.h"

/// Textbook densities in a hundred digits, and plain quadrature of them. They share nothing with
/// the product.
namespace cenote::test::exact {

using Doubles = std::vector<double>;

/// The names of the distributions that it has.
std::vector<std::string> law_names();

/// Each is ordinary, or anywhere from exp(-40) to exp(40) in size.
Doubles extreme_arguments(const std::string& law, Rng& rng);

/// A logarithm, and its derivative by each argument; 0 by trials.
struct LogValue {
  double value;
  Doubles slopes;
};

LogValue log_density(const std::string& law, const Doubles& arguments, double x);
/// Of the density of a real value.
double slope_by_value(const std::string& law, const Doubles& arguments, double x);

/// The probability of a count of at least `least`, which is small. Nothing if it is below 1e-25.
std::optional<LogValue> log_upper_tail(const std::string& law, const Doubles& arguments, int least);

/// A distribution between two bounds, of which a count's are at most a few hundred apart.
struct Part {
  LogValue log_mass;
  LogValue log_density;  // at x, given that the value is between the bounds
  Doubles values;        // with the weights, they stand for the distribution in an integral
  Doubles log_weights;

  double log_average(const std::function<double(double)>& log_of) const;
  double average(const std::function<double(double)>& of) const;
};

/// Its values lie close enough to follow exp(t x) too.
Part between(const std::string& law, const Doubles& arguments, double lower, double upper, double x,
             double t);

}  // namespace cenote::test::exact
