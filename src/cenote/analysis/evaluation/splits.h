#pragma once

#include <cstdint>
#include <vector>

#include "cenote/support/partition.h"

namespace cenote {

/// One repetition's random order of each setting's rows. Every training set is a start of those,
/// so the sets are nested.
class Split {
 public:
  Split(const Partition& settings, std::uint64_t seed, std::size_t repetition);

  /// In the table's order: the first so many rows of each setting, and all the others.
  std::vector<std::size_t> first(std::size_t rows_a_setting) const;
  std::vector<std::size_t> after(std::size_t rows_a_setting) const;

 private:
  std::vector<std::size_t> rank_of_row_;
};

}  // namespace cenote
