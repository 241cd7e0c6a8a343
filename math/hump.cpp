#include "math/hump.h"

#include <algorithm>
#include <limits>

#include <boost/math/quadrature/gauss_kronrod.hpp>

#include "math/special.h"

namespace cenote::math {
namespace {

/// The most that the function's logarithm may change across one piece.
constexpr double steepest_change = 12;
/// A sum whose terms still matter after this many changes slowly, so an integral replaces the rest.
constexpr int most_summed_terms = 1000;
constexpr int most_steps = 5000;
/// The relative size of a few rounding errors.
constexpr double grain = 16 * std::numeric_limits<double>::epsilon();

struct Estimate {
  double mean;
  double error;
};

template <typename Integrand>
Estimate mean_between(double from, double to, const Integrand& integrand) {
  const auto on_unit_interval = [&](double x) {
    return integrand(from + (to - from) * (x + 1) / 2) / 2;
  };
  Estimate result{};
  result.mean = boost::math::quadrature::gauss_kronrod<double, 15>::integrate(
      on_unit_interval, -1, 1, 0, 0, &result.error);
  return result;
}

}  // namespace

Hump::Hump(Function log_height, const Extent& extent, double tolerance)
    : log_height_(std::move(log_height)),
      extent_(extent),
      tolerance_(tolerance),
      log_peak_(log_height_(0)) {
  if (extent.is_discrete) {
    pieces_.push_back({0, 0, log_peak_, log_area_ = log_peak_});
  }
  for (Side side : {Side{-1, extent.below}, Side{1, extent.above}}) {
    if (extent.is_discrete) {
      sum_terms(side);
    } else {
      integrate(side, 0, side.length, extent.width);
    }
    log_area_ = log_sum(log_area_, side.log_area);
  }
}

void Hump::add(Side& side, const Piece& piece) {
  pieces_.push_back(piece);
  side.log_area = log_sum(side.log_area, piece.log_area);
}

void Hump::add_term(Side& side, double distance) {
  const double log_term = log_height_(side.sign * distance);
  add(side, {side.sign * distance, side.sign * distance, log_term, log_term});
}

/// Whether the tail beyond `distance` is negligible, both for the area and for the mean, in which a
/// long tail weighs more.
bool Hump::is_rest_negligible(const Side& side, double distance, double log_height) const {
  const auto matters = [&](double far, double log_there) {
    const double log_reach = std::log(far) - side.log_area;
    return log_there + log_reach + std::max(0.0, log_peak_ + log_reach) > 2 * std::log(tolerance_);
  };
  return !matters(distance, log_height) &&
         (std::isinf(side.length) || !matters(side.length, log_height_(side.sign * side.length)));
}

void Hump::sum_terms(Side& side) {
  for (int term = 1; term <= most_summed_terms; ++term) {
    if (term > side.length) {
      return;
    }
    add_term(side, term);
    if (is_rest_negligible(side, term, pieces_.back().log_area)) {
      return;
    }
  }
  if (side.length > most_summed_terms) {
    integrate(side, most_summed_terms + 0.5, side.length - 0.5, most_summed_terms);
    if (std::isfinite(side.length)) {
      add_term(side, side.length);
    }
  }
}

void Hump::integrate(Side& side, double from, double to, double step) {
  double here = log_height_(side.sign * from);
  for (int steps = 0; from < to; ++steps) {
    const double next = std::min(from + step, to);
    if (steps == most_steps || !std::isfinite(next)) {
      side.log_area = std::nan("");
      return;
    }
    step = next - from;
    const double there = log_height_(side.sign * next);
    const double change = std::abs(there - here);
    const double resolution = grain * (std::abs(extent_.peak) + from);
    const bool may_split = step > 4 * resolution;
    if (may_split && !(change <= steepest_change)) {
      step /= 3;
      continue;
    }
    const double top = std::max(here, there);
    const auto [mean, error] = mean_between(from, next, [&](double distance) {
      return std::exp(log_height_(side.sign * distance) - top);
    });
    const double noise = grain * std::abs(top) + resolution * (1 + change / step);
    const double so_far = std::exp(side.log_area - top) / step;
    if (may_split && error > tolerance_ * (so_far + mean) + noise * mean) {
      step /= 2;
      continue;
    }
    add(side, {side.sign * from, side.sign * next, top, top + std::log(mean * step)});
    if (next == to || is_rest_negligible(side, next, there)) {
      return;
    }
    from = next;
    here = there;
    step *= 2;
  }
}

double Hump::average(const Function& value) const {
  const auto weighted = [&](double offset) {
    const double weight = std::exp(log_height_(offset) - log_area_);
    return weight > 0 ? weight * value(offset) : 0;
  };
  double sum = 0;
  for (const auto& [from, to, log_top, log_area] : pieces_) {
    sum +=
        from == to ? weighted(from) : std::abs(to - from) * mean_between(from, to, weighted).mean;
  }
  return sum;
}

double Hump::draw(Rng& rng) const {
  if (!std::isfinite(log_area_)) {
    return std::nan("");
  }
  double left = rng.uniform();
  auto piece = pieces_.begin();
  while ((left -= std::exp(piece->log_area - log_area_)) > 0 && piece + 1 != pieces_.end()) {
    ++piece;
  }
  double offset = piece->from;
  for (int attempt = 0; piece->from != piece->to && attempt < most_steps; ++attempt) {
    offset = std::lerp(piece->from, piece->to, rng.uniform());
    if (rng.exponential() > piece->log_top - log_height_(offset)) {
      break;
    }
  }
  return extent_.is_discrete ? std::round(offset) : offset;
}

}  // namespace cenote::math
