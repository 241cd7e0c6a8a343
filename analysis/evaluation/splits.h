#pragma once

#include <cstdint>
#include <vector>

#include "support/partition.h"

namespace cenote {

/// The rows of one repetition. Both lists are in the table's order.
struct Split {
  std::vector<std::size_t> training;
  std::vector<std::size_t> test;
};

/// Each repetition puts each setting's rows in a random order. Every training set is a start of
/// those, so the sets are nested.
class Splits {
 public:
  Splits() = default;
  /// The test rows are those that the alpha `held_back` does not train on.
  Splits(Partition settings, std::size_t options, double held_back, std::uint64_t seed);

  std::size_t settings() const { return settings_.first_row.size(); }
  std::size_t options() const { return options_; }
  std::size_t rows_a_setting(double alpha) const;
  std::size_t rows_held_back() const { return rows_a_setting(held_back_); }

  Split at(std::size_t repetition, double alpha) const;

 private:
  Partition settings_;
  std::size_t options_ = 1;
  double held_back_ = 0;
  std::uint64_t seed_ = 0;
};

}  // namespace cenote
