#include "math/sorter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace cenote::math {

void Sorter::operator()(std::span<const double> values, std::vector<Ranked>& ranked) {
  const auto digit_bits =
      static_cast<unsigned>(std::min<std::size_t>(std::bit_width(values.size()) / 2 + 4, 15));
  const std::uint32_t digits = 1U << digit_bits;
  const auto [least, most] = range_of(values);
  const double places_a_unit = (digits * digits - 1) / (most - least);
  const bool can_place = std::isfinite(places_a_unit) && places_a_unit > 0;

  placed_.resize(values.size());
  dealt_.resize(values.size());
  counts_.assign(std::size_t{2} * digits, 0);
  const std::span<std::uint32_t> low = std::span(counts_).first(digits);
  const std::span<std::uint32_t> high = std::span(counts_).last(digits);
  for (std::uint32_t i = 0; i < values.size(); ++i) {
    const std::uint32_t key =
        can_place ? static_cast<std::uint32_t>((values[i] - least) * places_a_unit) : 0;
    placed_[i] = {key, i};
    ++low[key & (digits - 1)];
    ++high[key >> digit_bits];
  }
  std::exclusive_scan(low.begin(), low.end(), low.begin(), 0U);
  std::exclusive_scan(high.begin(), high.end(), high.begin(), 0U);
  for (const Keyed draw : placed_) {
    dealt_[low[draw.key & (digits - 1)]++] = draw;
  }
  for (const Keyed draw : dealt_) {
    placed_[high[draw.key >> digit_bits]++] = draw;
  }
  order_equal_keys(values, ranked);
}

void Sorter::order_equal_keys(std::span<const double> values, std::vector<Ranked>& ranked) const {
  ranked.resize(values.size());
  std::ranges::transform(placed_, ranked.begin(),
                         [&](Keyed draw) { return Ranked{values[draw.place], draw.place}; });
  for (std::size_t i = 1; i < ranked.size(); ++i) {
    if (ranked[i].value < ranked[i - 1].value) {
      const auto same = std::ranges::equal_range(placed_, placed_[i].key, {}, &Keyed::key);
      const auto first = ranked.begin() + (same.begin() - placed_.begin());
      std::ranges::sort(first, first + std::ssize(same), {}, &Ranked::value);
    }
  }
}

Vector sorted(std::span<const double> values) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    Vector copy(values.begin(), values.end());
    std::ranges::sort(copy);
    return copy;
  }
  std::vector<Ranked> ranked;
  Sorter()(values, ranked);
  Vector in_order(values.size());
  std::ranges::transform(ranked, in_order.begin(), &Ranked::value);
  return in_order;
}

}  // namespace cenote::math
