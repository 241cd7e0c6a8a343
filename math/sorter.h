#pragma once

#include <cstdint>

#include "math/vectors.h"

namespace cenote::math {

struct Ranked {
  double value;
  std::uint32_t place;  // before sorting
};

/// Sorts draws, which takes most of the time of a summary. Comparisons are slow because they cannot
/// be predicted. So draws are sorted by their place in their range, in two digits, and only those
/// that share a place are compared. It reuses its buffers.
class Sorter {
 public:
  /// There is at least one value, and none is NaN.
  void operator()(std::span<const double> values, std::vector<Ranked>& ranked);

 private:
  struct Keyed {
    std::uint32_t key;
    std::uint32_t place;
  };

  void order_equal_keys(std::span<const double> values, std::vector<Ranked>& ranked) const;

  std::vector<Keyed> placed_;
  std::vector<Keyed> dealt_;
  std::vector<std::uint32_t> counts_;
};

/// Of at least one value.
Vector sorted(std::span<const double> values);

}  // namespace cenote::math
