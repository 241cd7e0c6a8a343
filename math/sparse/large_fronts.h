#pragma once

#include <array>
#include <span>

#include "math/lanes.h"

/// The work on batches of large fronts. Taking several columns at a time reads memory less often,
/// and keeps several sums going. Where fronts have one pivot, as do the persons who all answer the
/// same items, those columns are of several batches.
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

/// Neighbouring columns of a lower triangle, each from its diagonal down.
inline constexpr std::size_t columns_at_once = 4;
using Columns = std::array<Lanes*, columns_at_once>;

/// Subtracts from them what a pivot's `column` contributes, and leaves its first entries as ratios
/// to the pivot. It begins at the first one's diagonal, and has `length` entries from there.
inline void update_columns(const Columns& targets, Lanes* column, const Lanes& inverse,
                           std::size_t length) {
  std::array<Lanes, columns_at_once> ratios{};
  for (std::size_t i = 0; i < columns_at_once; ++i) {
    ratios[i] = column[i] * inverse;
    for (std::size_t r = i; r < columns_at_once; ++r) {
      targets[i][r - i] -= ratios[i] * column[r];
    }
    column[i] = ratios[i];
  }
  for (std::size_t r = columns_at_once; r < length; ++r) {
    const Lanes source = column[r];
    for (std::size_t i = 0; i < columns_at_once; ++i) {
      targets[i][r - i] -= ratios[i] * source;
    }
  }
}

/// result -= symmetric * vector, for the entries in these columns and in their mirror image.
inline void subtract_product_of_columns(const Columns& columns, const Lanes* vector,
                                        std::size_t length, Lanes* result) {
  std::array<Lanes, columns_at_once> sums{};
  std::array<Lanes, columns_at_once> own{};
  for (std::size_t i = 0; i < columns_at_once; ++i) {
    own[i] = vector[i];
    sums[i] += columns[i][0] * own[i];
    for (std::size_t r = i + 1; r < columns_at_once; ++r) {
      sums[i] += columns[i][r - i] * vector[r];
      sums[r] += columns[i][r - i] * own[i];
    }
  }
  for (std::size_t r = columns_at_once; r < length; ++r) {
    const Lanes element = vector[r];
    Lanes rest = result[r];
    for (std::size_t i = 0; i < columns_at_once; ++i) {
      const Lanes entry = columns[i][r - i];
      sums[i] += entry * element;
      rest -= entry * own[i];
    }
    result[r] = rest;
  }
  for (std::size_t i = 0; i < columns_at_once; ++i) {
    result[i] -= sums[i];
  }
}

}  // namespace cenote::math::sparse
