#pragma once

#include <array>
#include <span>

#include "math/lanes.h"

/// The work on the square over a wide border, for batches with one pivot, such as the persons who
/// all answer the same items. Taking several batches at a time reads the square less often, and
/// keeps several sums going.
namespace cenote::math::sparse {

inline constexpr std::size_t batches_at_once = 4;

/// Each panel is its pivot and then `border` entries. It is left as Fronts::eliminate leaves it.
inline void eliminate_batches(Lanes* panels, std::size_t border, Lanes* square) {
  std::array<Lanes*, batches_at_once> columns{};
  std::array<Lanes, batches_at_once> inverses{};
  for (std::size_t i = 0; i < batches_at_once; ++i) {
    Lanes* panel = panels + i * (border + 1);
    inverses[i] = panel[0] = 1 / panel[0];
    columns[i] = panel + 1;
  }
  for (std::size_t q = 0; q < border; ++q) {
    std::array<Lanes, batches_at_once> ratios{};
    for (std::size_t i = 0; i < batches_at_once; ++i) {
      ratios[i] = columns[i][q] * inverses[i];
    }
    for (std::size_t r = q; r < border; ++r) {
      Lanes entry = square[q * border + r];
      for (std::size_t i = 0; i < batches_at_once; ++i) {
        entry -= ratios[i] * columns[i][r];
      }
      square[q * border + r] = entry;
    }
    for (std::size_t i = 0; i < batches_at_once; ++i) {
      columns[i][q] = ratios[i];
    }
  }
}

/// Below each panel's pivot, writes the symmetric matrix whose lower triangle is `square` times
/// what the factor has there.
inline void multiply_batches(const Lanes* factors, std::size_t border, const Lanes* square,
                             Lanes* panels) {
  const std::size_t height = border + 1;
  for (std::size_t q = 0; q < border; ++q) {
    std::array<Lanes, batches_at_once> sums{};
    const auto add = [&](const Lanes& entry, std::size_t r) {
      for (std::size_t i = 0; i < batches_at_once; ++i) {
        sums[i] += entry * factors[i * height + 1 + r];
      }
    };
    for (std::size_t r = 0; r < q; ++r) {
      add(square[r * border + q], r);
    }
    for (std::size_t r = q; r < border; ++r) {
      add(square[q * border + r], r);
    }
    for (std::size_t i = 0; i < batches_at_once; ++i) {
      panels[i * height + 1 + q] = sums[i];
    }
  }
}

}  // namespace cenote::math::sparse
