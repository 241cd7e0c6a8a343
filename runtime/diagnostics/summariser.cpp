#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "math/special.h"
#include "runtime/diagnostics/diagnostics.h"

namespace cenote {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t fewest_draws = 4;

/// A power of two near the largest deviation from the mean. Dividing by it keeps the squares from
/// overflowing or underflowing, and adds no rounding error.
double unit_of(double widest) {
  constexpr int largest_exponent = 1000;
  return widest == 0
             ? 1
             : std::ldexp(1.0, std::clamp(std::ilogb(widest), -largest_exponent, largest_exponent));
}

}  // namespace

Summariser::Summariser(std::size_t chains, std::size_t draws, bool is_of_chains)
    : chains_(chains),
      draws_(draws),
      is_of_chains_(is_of_chains),
      halves_(chains * (draws / 2 * 2)),
      work_(halves_.size()) {
  const auto count = static_cast<double>(halves_.size());
  for (std::size_t twice = 0; twice + 1 < 2 * halves_.size(); ++twice) {
    normal_scores_.push_back(
        math::normal_quantile((twice / 2.0 + 1 - 0.375) / (count + 0.25)));  // Blom's formula
  }
}

DrawSummary Summariser::operator()(std::span<const double> values) {
  DrawSummary summary{unknown, unknown, unknown, unknown, unknown,
                      unknown, unknown, unknown, unknown};
  const double first = values[0];
  const auto size = static_cast<double>(values.size());
  const auto add_up = [&](auto term) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus<>(), term);
  };
  const double mean = first + add_up([first](double value) { return value - first; }) / size;
  if (!std::isfinite(mean)) {
    return summary;
  }
  summary.mean = mean;
  sort_(values, ranked_);
  const double unit = unit_of(std::max(mean - ranked_.front().value, ranked_.back().value - mean));
  const auto deviation = [mean, per_unit = 1 / unit](double value) {
    return (value - mean) * per_unit;
  };
  const double squares = add_up([&](double value) { return deviation(value) * deviation(value); });
  summary.sd = unit * std::sqrt(squares / (size - 1));

  const auto sorted_quantile = [&](double probability) {
    const double place = probability * (size - 1);
    return std::lerp(ranked_[static_cast<std::size_t>(place)].value,
                     ranked_[static_cast<std::size_t>(std::ceil(place))].value,
                     place - std::floor(place));
  };
  summary.q05 = sorted_quantile(0.05);
  summary.q50 = sorted_quantile(0.5);
  summary.q95 = sorted_quantile(0.95);
  if (summary.is_constant() || draws_ < fewest_draws || !is_of_chains_) {
    return summary;
  }

  split(values);
  if (halves_.size() != values.size()) {
    sort_(halves_, ranked_);
  }
  const std::size_t parts = 2 * chains_;
  std::ranges::transform(halves_, work_.begin(), deviation);
  summary.mcse_mean = summary.sd / std::sqrt(effective_sample_size(work_, parts));
  summary.ess_tail = std::min(tail_ess(summary.q05), tail_ess(summary.q95));
  score_ranks();
  summary.rhat = potential_scale_reduction(work_, parts);
  summary.ess_bulk = effective_sample_size(work_, parts);
  fold_about_median();
  score_ranks();
  summary.rhat = std::max(summary.rhat, potential_scale_reduction(work_, parts));
  return summary;
}

/// Cuts each chain into two halves. A chain of odd length loses its middle draw.
void Summariser::split(std::span<const double> values) {
  double* next = halves_.data();
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    const std::span<const double> draws = values.subspan(chain * draws_, draws_);
    next = std::ranges::copy(draws.first(draws_ / 2), next).out;
    next = std::ranges::copy(draws.last(draws_ / 2), next).out;
  }
}

/// Merges the two sides, from the outside in. An index is moved by arithmetic, and not by a branch.
void Summariser::fold_about_median() {
  const auto middle = ranked_.begin() + std::ssize(ranked_) / 2;
  const double median = ((middle - 1)->value + middle->value) / 2;
  for (Ranked& draw : ranked_) {
    draw.value = std::abs(draw.value - median);
  }
  spare_.resize(ranked_.size());
  const Ranked* left = &ranked_.front();
  const Ranked* right = &ranked_.back();
  for (std::size_t i = spare_.size(); i-- > 0;) {
    // Numbers that are not negative have the order of their bits.
    const std::ptrdiff_t takes_left =
        std::bit_cast<std::uint64_t>(left->value) > std::bit_cast<std::uint64_t>(right->value);
    spare_[i] = *(right + (left - right) * takes_left);
    left += takes_left;
    right -= i > 0 ? 1 - takes_left : 0;
  }
  ranked_.swap(spare_);
}

void Summariser::score_ranks() {
  for (std::size_t first = 0, last = 0; first < ranked_.size(); first = ++last) {
    while (last + 1 < ranked_.size() && ranked_[last + 1].value == ranked_[first].value) {
      ++last;
    }
    for (std::size_t i = first; i <= last; ++i) {
      work_[ranked_[i].place] = normal_scores_[first + last];
    }
  }
}

double Summariser::tail_ess(double quantile) {
  std::ranges::transform(halves_, work_.begin(),
                         [quantile](double value) { return value <= quantile ? 1.0 : 0.0; });
  return effective_sample_size(work_, 2 * chains_);
}

}  // namespace cenote
