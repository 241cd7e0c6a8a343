#include "compiler/ir/distributions/between.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "compiler/ir/distributions/families.h"
#include "math/special.h"

namespace cenote::ir {
namespace {

/// Doubles as integers of the same order, so that 64 halvings find any of them.
std::int64_t rank_of(double value) {
  const auto size = std::bit_cast<std::int64_t>(std::abs(value));
  return value < 0 ? -size : size;
}

double value_of(std::int64_t rank) {
  return std::copysign(std::bit_cast<double>(std::abs(rank)), rank < 0 ? -1 : 1);
}

Formula tail_formula(const Distribution& whole, Tail tail) {
  return {whole.arguments.size(),
          [&](Expr x, const Exprs& a) { return whole.log_tail_anywhere(tail, x, a); }};
}

}  // namespace

const Between& Between::of(const Distribution& whole) {
  thread_local std::map<const Distribution*, Between> made;
  return made.try_emplace(&whole, whole).first->second;
}

Between::Between(const Distribution& whole)
    : whole_(whole),
      log_lower_tail_(tail_formula(whole, Tail::Lower)),
      log_upper_tail_(tail_formula(whole, Tail::Upper)) {
  if (!whole.is_composite) {
    density_ = &Window::of({&whole, false});
  }
}

double Between::before(Bounds bounds) const {
  return whole_.is_discrete() ? std::ceil(bounds.lower) - 1 : bounds.lower;
}

Between::Tails Between::tails_at(const double* arguments, Bounds bounds) const {
  const double start = before(bounds);
  const bool is_open_above = bounds.upper == infinity;
  if (start == -infinity) {
    return {false, -infinity, is_open_above ? 0 : log_lower_tail_(bounds.upper, arguments)};
  }
  Formula::Curve log_upper_tail = log_upper_tail_.given(arguments);
  if (const double above = log_upper_tail(start); is_open_above || above < -std::numbers::ln2) {
    return {true, above, is_open_above ? -infinity : log_upper_tail(bounds.upper)};
  }
  Formula::Curve log_lower_tail = log_lower_tail_.given(arguments);
  return {false, log_lower_tail(start), log_lower_tail(bounds.upper)};
}

double Between::log_mass_by_tails(const double* arguments, Bounds bounds) const {
  constexpr double least_gap = 1e-3;
  constexpr double farthest = -1e4;
  if (whole_.is_discrete() && bounds.upper < 0) {
    return -infinity;
  }
  const auto [are_upper, start, end] = tails_at(arguments, bounds);
  const double larger = are_upper ? start : end;
  const double gap = larger - (are_upper ? end : start);
  return gap > least_gap && larger > farthest ? larger + math::log_complement(-gap) : none;
}

double Between::log_mass(const double* arguments, Bounds bounds) const {
  if (!whole_.parts.empty()) {
    const auto [first, second] = weighted_parts(arguments, bounds);
    return math::log_sum(first.log_share, second.log_share);
  }
  double found = log_mass_by_tails(arguments, bounds);
  found = std::isnan(found) ? density_->log_integral(arguments, bounds) : found;
  return std::isnan(found) ? -infinity : found;
}

std::array<Between::Share, 2> Between::weighted_parts(const double* arguments,
                                                      Bounds bounds) const {
  const auto weighted = [&](const Distribution& part, Draw own, double log_weight) {
    return Share{of(part), own, log_weight + of(part).log_mass(own, bounds)};
  };
  const Distribution& first = *whole_.parts[0];
  return {weighted(first, arguments + 1, std::log(arguments[0])),
          weighted(*whole_.parts[1], arguments + 1 + first.arguments.size(),
                   std::log1p(-arguments[0]))};
}

std::array<Between::Share, 2> Between::shares(const double* arguments, Bounds bounds) const {
  std::array<Share, 2> parts = weighted_parts(arguments, bounds);
  const double log_odds = parts[0].log_share - parts[1].log_share;
  parts[0].log_share = -math::log_sum(0, -log_odds);
  parts[1].log_share = -math::log_sum(0, log_odds);
  return parts;
}

const Window& Between::window(const double* arguments, Bounds bounds) const {
  const auto is_kernel_small = [&] {
    return std::max(bounds.lower, std::min(bounds.upper, whole_.mean(arguments))) <= modest_size;
  };
  return whole_.factors && (!whole_.is_discrete() || is_kernel_small())
             ? Window::of({&whole_, true})
             : *density_;
}

double Between::quantile(double probability, const double* arguments, Bounds bounds) const {
  const auto [are_upper, start, end] = tails_at(arguments, bounds);
  const double sought =
      math::log_sum(std::log1p(-probability) + start, std::log(probability) + end);
  if (!(before(bounds) < bounds.upper) || start == end || std::isnan(sought)) {
    return none;
  }
  Formula::Curve log_tail = (are_upper ? log_upper_tail_ : log_lower_tail_).given(arguments);
  std::int64_t low = rank_of(before(bounds));
  std::int64_t high = rank_of(bounds.upper);
  for (std::int64_t middle = std::midpoint(low, high); middle != low;
       middle = std::midpoint(low, high)) {
    const double reached = log_tail(value_of(middle));
    if (std::isnan(reached)) {
      return none;
    }
    ((are_upper ? reached <= sought : reached >= sought) ? high : low) = middle;
  }
  return value_of(high) + 0.0;
}

double Between::draw(Rng& rng, const double* arguments, Bounds bounds) const {
  constexpr int attempts = 100;  // together they cost about as much as a quantile
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const double value = whole_.draw(rng, arguments);
    if (bounds.lower <= value && value <= bounds.upper) {
      return value;
    }
  }
  if (!whole_.parts.empty()) {
    const auto [first, second] = shares(arguments, bounds);
    const Share& chosen = std::log(rng.uniform()) < first.log_share ? first : second;
    return std::isnan(chosen.log_share) ? none : chosen.part.draw(rng, chosen.arguments, bounds);
  }
  return std::isnan(log_mass_by_tails(arguments, bounds))
             ? window(arguments, bounds).draw(rng, arguments, bounds)
             : quantile(rng.uniform(), arguments, bounds);
}

double Between::mean(const double* arguments, Bounds bounds) const {
  if (!whole_.parts.empty()) {
    double sum = 0;
    for (const auto& [part, own, log_share] : shares(arguments, bounds)) {
      sum += log_share == -infinity ? 0 : std::exp(log_share) * part.mean(own, bounds);
    }
    return sum;
  }
  const Bounds inside = density_->within_support(arguments, bounds);
  if (std::isinf(inside.upper - inside.lower) &&
      (!whole_.mean || std::isnan(whole_.mean(arguments)))) {
    return none;
  }
  const double log_mass = log_mass_by_tails(arguments, bounds);
  double found = whole_.profile.mean != nullptr && std::isfinite(log_mass)
                     ? whole_.profile.mean({arguments, inside, log_mass})
                     : none;
  found = std::isfinite(found) ? found : window(arguments, bounds).mean(arguments, bounds);
  return std::min(std::max(found, inside.lower), inside.upper);
}

double Between::log_mean_exp(const double* arguments, Bounds bounds, double t) const {
  if (!whole_.parts.empty()) {
    double log_sum = -infinity;
    for (const auto& [part, own, log_share] : shares(arguments, bounds)) {
      if (log_share != -infinity) {
        log_sum = math::log_sum(log_sum, log_share + part.log_mean_exp(own, bounds, t));
      }
    }
    return log_sum;
  }
  const Bounds inside = density_->within_support(arguments, bounds);
  if (std::isinf(inside.upper) &&
      (!whole_.log_mean_exp || std::isnan(whole_.log_mean_exp(arguments, t)))) {
    return none;
  }
  const double log_mass = log_mass_by_tails(arguments, bounds);
  double found = none;
  if (std::isfinite(log_mass) && whole_.profile.log_mean_exp != nullptr) {
    found = whole_.profile.log_mean_exp({arguments, inside, log_mass}, t);
  } else if (std::isfinite(log_mass) && std::isinf(inside.lower) && !whole_.log_mean_exp &&
             whole_.is_location_scale) {
    // Quadrature may never find the end of a heavy lower tail's mass, but exp(t x) ends it.
    // About the location, doubles resolve any spike.
    const std::size_t place = whole_.position_of(Role::Location).value();
    std::vector<double> centred(arguments, arguments + whole_.arguments.size());
    const double location = std::exchange(centred[place], 0);
    found = t * location - log_mass +
            density_->log_integral_of_exp(centred.data(), {-infinity, inside.upper - location}, t);
  }
  return std::isfinite(found) ? found
                              : window(arguments, bounds).log_mean_exp(arguments, bounds, t);
}

}  // namespace cenote::ir
