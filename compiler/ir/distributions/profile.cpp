// Most closed forms rest on one fact: a density times x, or times exp(t x), is a multiple of
// another density of the same family.

#include "compiler/ir/distributions/profile.h"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include "compiler/ir/distributions/between.h"
#include "compiler/ir/distributions/families.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

using Part = Profile::Part;
using Peak = Profile::Peak;
using std::numbers::ln2;

/// The log of the mass that another distribution has in some bounds, over the part's own.
double log_mass_ratio(const Part& part, const char* name, std::array<double, 2> arguments,
                      Bounds bounds) {
  return Between::of(*find_distribution(name)).log_mass_by_tails(arguments.data(), bounds) -
         part.log_mass;
}

/// `log_scale` is the log of the whole distribution's mean.
double biased_mean(const Part& part, double log_scale, const char* name,
                   std::array<double, 2> arguments) {
  return std::exp(log_scale + log_mass_ratio(part, name, arguments, part.bounds));
}

/// The same for a count, whose biased distribution is that of one less.
double biased_count(const Part& part, double mean, const char* name,
                    std::array<double, 2> arguments) {
  const Bounds less_one{part.bounds.lower - 1, part.bounds.upper - 1};
  return mean == 0 ? 0 : std::exp(std::log(mean) + log_mass_ratio(part, name, arguments, less_one));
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

double student_mean(const Part& part, double freedom, double location, double scale) {
  return symmetric_mean(part, location, scale, [&](double near, double far) {
    const double start = std::log1p(near * near / freedom) / 2;
    const double length = std::log1p((far - near) * (far + near) / (freedom + near * near)) / 2;
    const double decay = freedom - 1;
    return math::log_student_peak(freedom) + std::log(freedom) - decay * start +
           std::log(decay == 0 ? length : -std::expm1(-decay * length) / decay);
  });
}

/// A half's part, as one of the whole distribution.
Part unfolded(const Part& half) { return {half.arguments, half.bounds, half.log_mass - ln2}; }

double normal_log_mean_exp(const Part& part, double location, double scale, double t) {
  return t * location + t * t * scale * scale / 2 +
         log_mass_ratio(part, "normal", {location + t * scale * scale, scale}, part.bounds);
}

double gamma_mean(const Part& part, double shape, double rate) {
  return biased_mean(part, std::log(shape / rate), "gamma", {shape + 1, rate});
}

double gamma_part_log_mean_exp(const Part& part, double shape, double rate, double t) {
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

Peak at_location(Draw a) { return {a[0], 2 * a[1]}; }
Peak at_log_ratio(Draw a) { return {std::log(a[0]) - std::log(a[1])}; }
Peak at_log_scale(Draw a) { return {std::log(a[0])}; }

using Profiles = std::map<std::string, Profile>;

Profiles real_profiles() {
  return {
      {"normal",
       {at_location,
        [](const Part& p) {
          return symmetric_mean(p, p.arguments[0], p.arguments[1], normal_moment);
        },
        [](const Part& p, double t) {
          return normal_log_mean_exp(p, p.arguments[0], p.arguments[1], t);
        }}},
      {"student_t",
       {[](Draw a) { return at_location(a + 1); },
        [](const Part& p) {
          return student_mean(p, p.arguments[0], p.arguments[1], p.arguments[2]);
        }}},
      {"cauchy",
       {at_location,
        [](const Part& p) { return student_mean(p, 1, p.arguments[0], p.arguments[1]); }}},
      {"laplace",
       {at_location,
        [](const Part& p) {
          return symmetric_mean(p, p.arguments[0], p.arguments[1], moment_between<laplace_beyond>);
        }}},
      {"logistic",
       {at_location,
        [](const Part& p) {
          return symmetric_mean(p, p.arguments[0], p.arguments[1], moment_between<logistic_beyond>);
        }}},
      {"uniform",
       {[](Draw a) { return Peak{a[0], a[1] - a[0]}; },
        [](const Part& p) { return (p.bounds.lower + p.bounds.upper) / 2; },
        [](const Part& p, double t) {
          const std::array ends{p.bounds.lower, p.bounds.upper};
          return find_distribution("uniform")->log_mean_exp(ends.data(), t);
        }}},
  };
}

Profiles positive_profiles() {
  return {
      {"exponential",
       {[](Draw a) { return Peak{-std::log(a[0])}; },
        [](const Part& p) { return gamma_mean(p, 1, p.arguments[0]); },
        [](const Part& p, double t) { return gamma_part_log_mean_exp(p, 1, p.arguments[0], t); }}},
      {"half_normal",
       {at_log_scale,
        [](const Part& p) { return symmetric_mean(unfolded(p), 0, p.arguments[0], normal_moment); },
        [](const Part& p, double t) {
          return normal_log_mean_exp(unfolded(p), 0, p.arguments[0], t);
        }}},
      {"half_cauchy",
       {at_log_scale,
        [](const Part& p) { return student_mean(unfolded(p), 1, 0, p.arguments[0]); }}},
      {"half_student_t",
       {[](Draw a) { return at_log_scale(a + 1); },
        [](const Part& p) {
          return student_mean(unfolded(p), p.arguments[0], 0, p.arguments[1]);
        }}},
      {"lognormal",
       {at_location,
        [](const Part& p) {
          const Draw a = p.arguments;
          return biased_mean(p, a[0] + a[1] * a[1] / 2, "lognormal", {a[0] + a[1] * a[1], a[1]});
        }}},
      {"gamma",
       {at_log_ratio, [](const Part& p) { return gamma_mean(p, p.arguments[0], p.arguments[1]); },
        [](const Part& p, double t) {
          return gamma_part_log_mean_exp(p, p.arguments[0], p.arguments[1], t);
        }}},
      {"inv_gamma",
       {[](Draw a) { return Peak{-at_log_ratio(a).place}; },
        [](const Part& p) {
          const Draw a = p.arguments;
          return biased_mean(p, std::log(a[1] / (a[0] - 1)), "inv_gamma", {a[0] - 1, a[1]});
        }}},
      {"weibull", {[](Draw a) { return Peak{std::log(a[1]), 1 / a[0]}; }, weibull_mean}},
      {"beta",
       {at_log_ratio,
        [](const Part& p) {
          const Draw a = p.arguments;
          return biased_mean(p, -std::log1p(a[1] / a[0]), "beta", {a[0] + 1, a[1]});
        }}},
  };
}

Profiles count_profiles() {
  return {
      {"bernoulli", {[](Draw a) { return Peak{std::round(a[0])}; }}},
      {"bernoulli_logit", {[](Draw a) { return Peak{a[0] > 0 ? 1.0 : 0}; }}},
      {"binomial",
       {[](Draw a) { return Peak{std::floor((a[0] + 1) * a[1])}; },
        [](const Part& p) {
          const Draw a = p.arguments;
          return biased_count(p, a[0] * a[1], "binomial", {a[0] - 1, a[1]});
        }}},
      {"binomial_logit",
       {[](Draw a) { return Peak{std::floor((a[0] + 1) * math::inv_logit(a[1]))}; },
        [](const Part& p) {
          const Draw a = p.arguments;
          return biased_count(p, a[0] * math::inv_logit(a[1]), "binomial_logit", {a[0] - 1, a[1]});
        }}},
      {"poisson",
       {[](Draw a) { return Peak{std::floor(a[0])}; },
        [](const Part& p) {
          return biased_count(p, p.arguments[0], "poisson", {p.arguments[0]});
        }}},
      {"poisson_log",
       {[](Draw a) { return Peak{std::floor(std::exp(a[0]))}; },
        [](const Part& p) {
          return biased_count(p, std::exp(p.arguments[0]), "poisson_log", {p.arguments[0]});
        }}},
      {"neg_binomial",
       {[](Draw a) { return Peak{std::floor(a[0] - a[0] / a[1])}; },
        [](const Part& p) {
          const Draw a = p.arguments;
          return biased_count(p, a[0], "neg_binomial", {a[0] + a[0] / a[1], a[1] + 1});
        }}},
  };
}

}  // namespace

const Profile& profile_of(const Distribution& whole) {
  static const Profiles all = [] {
    Profiles joined = real_profiles();
    joined.merge(positive_profiles());
    joined.merge(count_profiles());
    return joined;
  }();
  return all.at(whole.name);
}

}  // namespace cenote::ir
