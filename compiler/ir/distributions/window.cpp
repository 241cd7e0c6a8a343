#include "compiler/ir/distributions/window.h"

#include <algorithm>
#include <map>

#include "compiler/autodiff/differentiate.h"
#include "compiler/ir/distributions/families.h"
#include "math/special.h"
#include "support/error.h"

namespace cenote::ir {
namespace {

constexpr double density_tolerance = 1e-6;
constexpr double mean_tolerance = 1e-4;

/// Below this log height, its differences are rounding. All the mass is then at the nearest bound.
constexpr double lowest_log_height = -1e12;

/// Of the operands of Op::LogWindow.
constexpr std::size_t first_bound = 3;
constexpr std::size_t first_argument = 5;

/// How Op::LogWindow finds a mass.
enum class MassBy : std::size_t { Density, Kernel, UnitCdf };
constexpr std::size_t ways_to_mass = 3;

Expr window_mass(Expr is_sound, const Distribution& whole, MassBy way, const Interval& between,
                 const Exprs& given) {
  const auto number = [&](double value) { return literal(is_sound, value); };
  const auto family = static_cast<std::size_t>(&whole - distributions().data());
  Exprs operands{number(0), is_sound,
                 number(static_cast<double>(ways_to_mass * family + static_cast<std::size_t>(way))),
                 between.lower ? between.lower : number(-infinity),
                 between.upper ? between.upper : number(infinity)};
  operands.insert(operands.end(), given.begin(), given.end());
  ensure(operands.size() <= most_operands, "quadrature takes at most three arguments");
  operands.resize(most_operands, number(0));
  return elementwise(Op::LogWindow, operands);
}

/// A sum that is exact where the first ends by subtracting the second, which may be huge.
Expr plus(Expr first, Expr second) {
  const bool is_negated = second->op == Op::Negate;
  if (first->op == (is_negated ? Op::Add : Op::Subtract)) {
    const Expr term = is_negated ? second->operands[0] : second;
    if (first->operands[1] == term || (is_negated && first->operands[0] == term)) {
      return first->operands[first->operands[1] == term ? 0 : 1];
    }
  }
  return first + second;
}

Formula end_formula(const Distribution& whole, Expr Interval::* end, double otherwise) {
  return {whole.arguments.size(), [&](Expr unused, const Exprs& a) {
            const Expr found = whole.interval(*unused->graph, a).*end;
            return found ? found : literal(unused, otherwise);
          }};
}

}  // namespace

const Window& Window::of(const Integrand& integrand) {
  thread_local std::map<Integrand, Window> made;
  return made.try_emplace(integrand, integrand).first->second;
}

Window::Window(const Integrand& integrand)
    : integrand_(integrand),
      scale_(integrand.whole->is_discrete() || integrand.whole->support == Range::Real
                 ? Scale::Plain
             : integrand.whole->support == Range::OpenUnit ? Scale::LogOdds
                                                           : Scale::Log),
      least_(end_formula(*integrand.whole, &Interval::lower, -infinity)),
      most_(end_formula(*integrand.whole, &Interval::upper, infinity)),
      log_height_(2 + integrand.whole->arguments.size(),
                  [this](Expr place, const Exprs& inputs) { return log_height(place, inputs); }) {}

Expr Window::log_height(Expr place, const Exprs& inputs) const {
  const Expr x = scale_ == Scale::Plain ? place
                 : scale_ == Scale::Log ? exp(place)
                                        : inv_logit(place);
  const Exprs given(inputs.begin() + 2, inputs.end());
  const Distribution& whole = *integrand_.whole;
  const Expr height = integrand_.is_kernel ? whole.factors(x, {inputs[0], inputs[1]}, given).kernel
                                           : whole.log_density(x, given);
  return scale_ == Scale::Plain ? height
         : scale_ == Scale::Log ? plus(height, log(x))
                                : plus(plus(height, log1p(-x)), log(x));
}

double Window::place_of(double value) const {
  return scale_ == Scale::Plain ? value
                                : std::log(value) - (scale_ == Scale::Log ? 0 : std::log1p(-value));
}

double Window::value_at(double place) const {
  return scale_ == Scale::Plain ? place
         : scale_ == Scale::Log ? std::exp(place)
                                : math::inv_logit(place);
}

Bounds Window::within_support(const double* arguments, Bounds bounds) const {
  if (integrand_.whole->is_discrete()) {
    bounds = {std::ceil(bounds.lower), std::floor(bounds.upper)};
  }
  return {std::max(bounds.lower, least_(0, arguments)),
          std::min(bounds.upper, most_(0, arguments))};
}

Window::Setting Window::set_up(const double* arguments, Bounds bounds) const {
  const Distribution& whole = *integrand_.whole;
  std::array<double, 5> inputs{bounds.lower, bounds.upper};
  std::copy_n(arguments, whole.arguments.size(), inputs.begin() + 2);
  const auto [lower, upper] = bounds = within_support(arguments, bounds);
  const double start = place_of(lower);
  const double end = place_of(upper);
  const auto [highest, width] = whole.profile.peak(arguments);
  const double peak = std::min(std::max(highest, start), end);
  Setting setting{inputs,
                  bounds,
                  {peak, peak - start, end - peak, width, whole.is_discrete()},
                  log_height_.given(inputs.data())};
  if (scale_ != Scale::Plain && end - start < 1) {
    // The difference of two logarithms has fewer digits than that of the bounds.
    const double length = std::log1p((upper - lower) / lower) +
                          (scale_ == Scale::Log ? 0 : std::log1p((upper - lower) / (1 - upper)));
    setting.extent.below = highest >= end ? length : std::min(setting.extent.below, length);
    setting.extent.above = length - setting.extent.below;
  }
  const bool has_mass = (whole.is_discrete() ? lower <= upper : lower < upper) &&
                        !whole.first_invalid({arguments, whole.arguments.size()});
  const double log_peak = has_mass ? setting.log_height(peak) : none;
  if (std::isnan(log_peak) || std::abs(log_peak) >= -lowest_log_height) {
    const bool is_impossible =
        std::isnan(log_peak) || (whole.is_discrete() && std::isinf(log_peak));
    setting.extent = {is_impossible ? none : peak, 0, 0, 0, true};
  }
  return setting;
}

template <typename LogFactor>
math::Hump Window::hump_of(Setting& setting, double tolerance, const LogFactor& log_factor) {
  return {[&setting, log_factor](double offset) {
            return setting.log_height(setting.extent.peak + offset) + log_factor(offset);
          },
          setting.extent, tolerance};
}

math::Hump Window::hump_of(Setting& setting, double tolerance) {
  return hump_of(setting, tolerance, [](double) { return 0.0; });
}

double Window::log_integral(const double* arguments, Bounds bounds) const {
  Setting setting = set_up(arguments, bounds);
  return std::isnan(setting.extent.peak) ? none : hump_of(setting, density_tolerance).log_area();
}

double Window::log_integral_of_exp(const double* arguments, Bounds bounds, double t) const {
  Setting setting = set_up(arguments, bounds);
  const double peak = setting.extent.peak;
  const auto exponent = [&](double offset) { return t * value_at(peak + offset); };
  return setting.is_point() ? none : hump_of(setting, mean_tolerance, exponent).log_area();
}

double Window::slope(std::size_t by, const double* arguments, Bounds bounds) const {
  const std::size_t count = 2 + integrand_.whole->arguments.size();
  for (std::size_t i = slopes_.size(); i < count; ++i) {
    slopes_.emplace_back(count, [&](Expr place, const Exprs& inputs) {
      return differentiate(log_height(place, inputs), {inputs[i]})[0];
    });
  }
  Setting setting = set_up(arguments, bounds);
  const math::Hump::Extent& extent = setting.extent;
  const math::Hump hump = hump_of(setting, density_tolerance);
  Formula::Curve slope = slopes_[by].given(setting.inputs.data());
  const double inside = hump.average([&](double offset) { return slope(extent.peak + offset); });
  // A bound that cuts the support also moves the end of the integral.
  const double bound = setting.inputs[by];
  if (by >= 2 || extent.is_discrete || !std::isfinite(place_of(bound))) {
    return inside;
  }
  const double stretch = scale_ == Scale::Plain ? 1
                         : scale_ == Scale::Log ? bound
                                                : bound * (1 - bound);
  const double at_end = std::exp(setting.log_height(place_of(bound)) - hump.log_area()) / stretch;
  return by == 0 ? inside - at_end : inside + at_end;
}

double Window::mean(const double* arguments, Bounds bounds) const {
  Setting setting = set_up(arguments, bounds);
  const double peak = setting.extent.peak;
  if (setting.is_point()) {
    return value_at(peak);
  }
  const math::Hump hump = hump_of(setting, mean_tolerance);
  if (scale_ == Scale::Plain) {
    return peak + hump.average([](double offset) { return offset; });
  }
  // The values that make the mean may lie where there is next to no mass.
  const auto log_value = [&](double offset) {
    return scale_ == Scale::Log ? peak + offset : -math::log_sum(0, -peak - offset);
  };
  return std::exp(hump_of(setting, mean_tolerance, log_value).log_area() - hump.log_area());
}

double Window::log_mean_exp(const double* arguments, Bounds bounds, double t) const {
  Setting setting = set_up(arguments, bounds);
  return setting.is_point() ? t * value_at(setting.extent.peak)
                            : log_integral_of_exp(arguments, bounds, t) -
                                  hump_of(setting, mean_tolerance).log_area();
}

double Window::draw(Rng& rng, const double* arguments, Bounds bounds) const {
  Setting setting = set_up(arguments, bounds);
  const double offset = setting.is_point() ? 0 : hump_of(setting, mean_tolerance).draw(rng);
  return std::min(std::max(value_at(setting.extent.peak + offset), setting.bounds.lower),
                  setting.bounds.upper);
}

Expr by_quadrature_unless(Expr is_sound, Expr by_tails, const Window::Integrand& integrand,
                          const Interval& between, const Exprs& given) {
  const MassBy way = integrand.is_kernel ? MassBy::Kernel : MassBy::Density;
  return select(is_sound, by_tails, window_mass(is_sound, *integrand.whole, way, between, given));
}

Expr computed_log_cdf(const Distribution& whole, Expr shape, Expr z) {
  return window_mass(literal(z, 0), whole, MassBy::UnitCdf, {{}, z}, {shape});
}

double log_window(double by, double is_sound, double integrand, double lower, double upper,
                  double first, double second, double third) {
  if (is_sound != 0) {
    return 0;
  }
  const auto number = static_cast<std::size_t>(integrand);
  const Distribution& whole = distributions()[number / ways_to_mass];
  const auto way = static_cast<MassBy>(number % ways_to_mass);
  if (way == MassBy::UnitCdf) {
    return whole.unit_log_cdf(by == 0 ? 0 : by == first_argument ? 1 : 2, first, upper);
  }
  const Window& window = Window::of({&whole, way == MassBy::Kernel});
  const std::array arguments{first, second, third};
  if (by != 0) {
    return window.slope(static_cast<std::size_t>(by) - first_bound, arguments.data(),
                        {lower, upper});
  }
  const Bounds inside = window.within_support(arguments.data(), {lower, upper});
  return inside.lower > inside.upper ? -infinity
                                     : window.log_integral(arguments.data(), {lower, upper});
}

}  // namespace cenote::ir
