#include "cenote/analysis/evaluation/splits.h"

#include <numeric>

#include "cenote/math/random.h"

namespace cenote {

Split::Split(const Partition& settings, std::uint64_t seed, std::size_t repetition)
    : rank_of_row_(settings.class_of_row.size()) {
  std::vector<std::size_t> order(rank_of_row_.size());
  std::iota(order.begin(), order.end(), 0);
  Rng(seed, Rng::Purpose::Splits, repetition).shuffle(order);
  std::vector<std::size_t> taken(settings.first_row.size());
  for (const std::size_t row : order) {
    rank_of_row_[row] = taken[settings.class_of_row[row]]++;
  }
}

std::vector<std::size_t> Split::first(std::size_t rows_a_setting) const {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < rank_of_row_.size(); ++row) {
    if (rank_of_row_[row] < rows_a_setting) {
      rows.push_back(row);
    }
  }
  return rows;
}

std::vector<std::size_t> Split::after(std::size_t rows_a_setting) const {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < rank_of_row_.size(); ++row) {
    if (rank_of_row_[row] >= rows_a_setting) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace cenote
