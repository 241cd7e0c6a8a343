#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cenote::math {

/// A matrix of zeros and ones, a bit each. Its product with a vector tabulates the 256 sums that
/// eight columns can give, and looks each row's up (the method of the four Russians).
class BitMatrix {
 public:
  BitMatrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), words_(rows * ((columns + word_bits - 1) / word_bits)) {}

  /// The matrix starts as zeros; each element may be added to once.
  void add(std::size_t row, std::size_t column, bool bit) {
    words_[column / word_bits * rows_ + row] |= static_cast<std::uint64_t>(bit)
                                                << (column % word_bits);
  }

  void multiply(const double* vector, double* product) const;

 private:
  static constexpr std::size_t word_bits = 64;

  std::size_t rows_;
  std::size_t columns_;
  std::vector<std::uint64_t> words_;  // each row's first 64 columns, then each row's next 64
};

}  // namespace cenote::math
