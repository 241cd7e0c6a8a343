#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace cenote {

/// Vector code may read this many elements past the end of any array that it is given.
inline constexpr std::size_t vector_slack = 16;

/// An array of doubles that takes one byte each for as long as all are small whole numbers, as
/// binary options are.
class Numbers {
 public:
  Numbers() : Numbers(0) {}
  explicit Numbers(std::size_t size) : size_(size), bytes_(size + vector_slack) {}
  explicit Numbers(std::span<const double> values) : Numbers(values.size()) {
    for (std::size_t i = 0; i < size_; ++i) {
      set(i, values[i]);
    }
  }

  std::size_t size() const { return size_; }
  bool is_compact() const { return doubles_.empty(); }
  double operator[](std::size_t i) const { return is_compact() ? bytes_[i] : doubles_[i]; }

  /// Bytes if compact, else doubles.
  const void* storage() const {
    return is_compact() ? static_cast<const void*>(bytes_.data()) : doubles_.data();
  }

  void set(std::size_t i, double value) {
    if (is_compact()) {
      if (value >= 0 && value <= UINT8_MAX && value == static_cast<std::uint8_t>(value)) {
        bytes_[i] = static_cast<std::uint8_t>(value);
        return;
      }
      doubles_.assign(bytes_.begin(), bytes_.end());
      bytes_ = std::vector<std::uint8_t>();
    }
    doubles_[i] = value;
  }

  std::vector<double> to_vector() const {
    const auto size = static_cast<std::ptrdiff_t>(size_);
    return is_compact() ? std::vector<double>(bytes_.begin(), bytes_.begin() + size)
                        : std::vector<double>(doubles_.begin(), doubles_.begin() + size);
  }

 private:
  std::size_t size_;
  std::vector<std::uint8_t> bytes_;
  std::vector<double> doubles_;
};

/// For each row (or level), the position of its label in some dimension.
using Indices = std::vector<std::int32_t>;

}  // namespace cenote
