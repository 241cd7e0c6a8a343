#include "cenote/math/bit_matrix.h"

#include <algorithm>
#include <array>

#include "cenote/math/lanes.h"

namespace cenote::math {
namespace {

using SubsetSums = std::array<double, 256>;

/// Bit k of an index says whether values[k] is in that sum.
void tabulate(const double* values, SubsetSums& sums) {
  Lanes* table = Lanes::over(sums.data());
  table[0] = {Lanes::Vector{0, values[0], values[1], values[0] + values[1]}};
#pragma GCC unroll 6
  for (std::size_t bit = 2; bit < 8; ++bit) {
    const std::size_t filled = (1U << bit) / lane_count;
    const Lanes value = Lanes::all(values[bit]);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < filled; ++i) {
      table[filled + i] = table[i] + value;
    }
  }
}

}  // namespace

void BitMatrix::multiply(const double* vector, double* product) const {
  std::fill_n(product, rows_, 0.0);
  run_vectorised([&] {
    alignas(sizeof(Lanes)) std::array<SubsetSums, word_bits / 8> sums;
    std::array<double, word_bits> padded{};
    for (std::size_t first = 0; first < columns_; first += word_bits) {
      const double* values = vector + first;
      if (first + word_bits > columns_) {
        std::copy(values, vector + columns_, padded.begin());
        values = padded.data();
      }
      for (std::size_t byte = 0; byte < sums.size(); ++byte) {
        tabulate(values + 8 * byte, sums[byte]);
      }
      const std::uint32_t* words = words_.data() + first / word_bits * rows_;
      for (std::size_t row = 0; row < rows_; ++row) {
        const std::uint32_t word = words[row];
        product[row] += (sums[0][word & 255U] + sums[1][(word >> 8U) & 255U]) +
                        (sums[2][(word >> 16U) & 255U] + sums[3][word >> 24U]);
      }
    }
  });
}

}  // namespace cenote::math
