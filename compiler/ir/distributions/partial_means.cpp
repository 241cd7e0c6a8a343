// Most closed forms rest on one fact: a density times x, or times exp(t x), is a multiple of
// another density of the same family.

#include "compiler/ir/distributions/partial_means.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "compiler/ir/distributions/between.h"
#include "compiler/ir/distributions/families.h"
#include "math/special.h"

namespace cenote::ir::partial {
namespace {

using std::numbers::ln2;

/// The log of the mass that another distribution has in some bounds, over the part's own.
double log_mass_ratio(const Part& part, const char* name, std::array<double, 2> arguments,
                      Bounds bounds) {
  return Between::of(*find_distribution(name)).log_mass_by_tails(arguments.data(), bounds) -
         part.log_mass;
}

/// For a symmetric density f. `log_moment` gives the log of the integral of z f(z) between two
/// sizes of z; the rest of the interval cancels itself.
template <typename LogMoment>
double symmetric_mean(const Part& part, double location, double scale,
                      const LogMoment& log_moment) {
  const double below = std::abs(part.bounds.lower - location) / scale;
  const double above = std::abs(part.bounds.upper - location) / scale;
  if (below == above) {
    return location;
  }
  const double shift =
      std::exp(log_moment(std::min(below, above), std::max(below, above)) - part.log_mass);
  return location + scale * std::copysign(shift, above - below);
}

/// From the log of the integral from z to infinity.
template <double (*LogBeyond)(double)>
double moment_between(double near, double far) {
  const double whole = LogBeyond(near);
  return std::isinf(far) ? whole : whole + math::log_complement(LogBeyond(far) - whole);
}

double normal_moment(double near, double far) {
  return math::log_complement((near - far) * (near + far) / 2) -
         (near * near + std::log(2 * std::numbers::pi)) / 2;
}

double laplace_beyond(double z) { return std::log1p(z) - z - ln2; }

double logistic_beyond(double z) {
  const double odds = std::exp(-z);
  return std::log(z / (1 + odds) + (odds > 0 ? std::log1p(odds) / odds : 1)) - z;
}

}  // namespace

double size_biased_mean(const Part& part, double log_scale, const char* name,
                        std::array<double, 2> arguments) {
  return std::exp(log_scale + log_mass_ratio(part, name, arguments, part.bounds));
}

double size_biased_count(const Part& part, double mean, const char* name,
                         std::array<double, 2> arguments) {
  const Bounds less_one{part.bounds.lower - 1, part.bounds.upper - 1};
  return mean == 0 ? 0 : std::exp(std::log(mean) + log_mass_ratio(part, name, arguments, less_one));
}

double normal_mean(const Part& part, double location, double scale) {
  return symmetric_mean(part, location, scale, normal_moment);
}

double laplace_mean(const Part& part) {
  return symmetric_mean(part, part.arguments[0], part.arguments[1], moment_between<laplace_beyond>);
}

double logistic_mean(const Part& part) {
  return symmetric_mean(part, part.arguments[0], part.arguments[1],
                        moment_between<logistic_beyond>);
}

double student_mean(const Part& part, double freedom, double location, double scale) {
  return symmetric_mean(part, location, scale, [&](double near, double far) {
    const double start = std::log1p(near * near / freedom) / 2;
    const double length = std::log1p((far - near) * (far + near) / (freedom + near * near)) / 2;
    const double decay = freedom - 1;
    return math::log_student_peak(freedom) + std::log(freedom) - decay * start +
           std::log(decay == 0 ? length : -std::expm1(-decay * length) / decay);
  });
}

Part unfolded(const Part& half) { return {half.arguments, half.bounds, half.log_mass - ln2}; }

double normal_log_mean_exp(const Part& part, double location, double scale, double t) {
  return t * location + t * t * scale * scale / 2 +
         log_mass_ratio(part, "normal", {location + t * scale * scale, scale}, part.bounds);
}

double gamma_mean(const Part& part, double shape, double rate) {
  return size_biased_mean(part, std::log(shape / rate), "gamma", {shape + 1, rate});
}

double gamma_log_mean_exp(const Part& part, double shape, double rate, double t) {
  return t < rate ? log_mass_ratio(part, "gamma", {shape, rate - t}, part.bounds) -
                        shape * std::log1p(-t / rate)
                  : none;
}

double weibull_mean(const Part& part) {
  const Draw a = part.arguments;
  const auto power = [&](double x) { return std::pow(x / a[1], a[0]); };
  const Bounds powers{power(part.bounds.lower), power(part.bounds.upper)};
  const double shape = 1 + 1 / a[0];
  // A huge shape rounds the 1 / shape away, and a tiny one the 1.
  return powers.upper < 1e-300 || a[0] < 1e-6 || a[0] > 1e6
             ? none
             : a[1] * std::exp(math::log_gamma(shape) +
                               log_mass_ratio(part, "gamma", {shape, 1}, powers));
}

}  // namespace cenote::ir::partial
