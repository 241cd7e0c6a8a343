#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "support/numbers.h"

namespace cenote {

/// Rows in classes, numbered in order of first appearance.
struct Partition {
  Indices class_of_row;
  Indices first_row;
};

/// Puts rows together where `cell(row, column)` is the same in every column.
template <typename Cell>
Partition partition_rows(std::size_t rows, std::size_t columns, const Cell& cell) {
  const auto bits = [&](std::size_t row, std::size_t column) {
    return std::bit_cast<std::uint64_t>(static_cast<double>(cell(row, column)));
  };
  std::vector<std::uint64_t> hashes(rows);
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) {
      constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
      hashes[row] = std::rotl((hashes[row] ^ bits(row, column)) * golden_ratio, 29) + 1;
    }
  }
  const auto hash = [&](std::size_t row) { return hashes[row]; };
  const auto same = [&](std::size_t a, std::size_t b) {
    bool equal = hashes[a] == hashes[b];
    for (std::size_t column = 0; equal && column < columns; ++column) {
      equal = bits(a, column) == bits(b, column);
    }
    return equal;
  };
  std::unordered_set<std::size_t, decltype(hash), decltype(same)> firsts(rows, hash, same);
  Partition partition{Indices(rows), {}};
  for (std::size_t row = 0; row < rows; ++row) {
    const auto [first, is_new] = firsts.insert(row);
    partition.class_of_row[row] = is_new ? static_cast<std::int32_t>(partition.first_row.size())
                                         : partition.class_of_row[*first];
    if (is_new) {
      partition.first_row.push_back(static_cast<std::int32_t>(row));
    }
  }
  return partition;
}

}  // namespace cenote
