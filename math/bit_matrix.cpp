#include "math/bit_matrix.h"

#include <algorithm>
#include <array>
#include <bit>

#include "math/lanes.h"

namespace cenote::math {
namespace {

using SubsetSums = std::array<double, 256>;

/// Computes all 256 subset sums of eight values. Bit k of an index says whether values[k] is in
/// that sum.
void tabulate(const double* values, SubsetSums& sums) {
  const Lanes of_two{Lanes::Vector{0, values[0], values[1], values[0] + values[1]}};
  const Lanes with_third = of_two + Lanes::all(values[2]);
  const Lanes fourth = Lanes::all(values[3]);
  // The subset sums of the first four values stay in registers, and are added to each subset sum of
  // the last four.
  const std::array<Lanes, 4> low{of_two, with_third, of_two + fourth, with_third + fourth};
  const std::array<double, 4> middle{0, values[4], values[5], values[4] + values[5]};
  const std::array<double, 4> high{0, values[6], values[7], values[6] + values[7]};
  Lanes* next = Lanes::over(sums.data());
  for (const double of_high : high) {
    for (const double of_middle : middle) {
      const Lanes rest = Lanes::all(of_high + of_middle);
      for (const Lanes& of_low : low) {
        *next++ = of_low + rest;
      }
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
      const std::uint64_t* words = words_.data() + first / word_bits * rows_;
      for (std::size_t row = 0; row < rows_; ++row) {
        std::uint64_t word = words[row];
        double even = product[row] + sums[0][word & 255U];
        double odd = sums[1][(word >> 8U) & 255U];
        for (std::size_t byte = 2; byte < sums.size(); byte += 2) {
          word = std::rotr(word, 16);  // x86 reads the two lowest bytes without a shift
          even += sums[byte][word & 255U];
          odd += sums[byte + 1][(word >> 8U) & 255U];
        }
        product[row] = even + odd;
      }
    }
  });
}

}  // namespace cenote::math
