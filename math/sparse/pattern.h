#pragma once

#include <cstdint>
#include <vector>

#include "math/lanes.h"
#include "math/sparse/ordering.h"

/// The sparse Cholesky factor of a symmetric matrix over some variables and, after them, the
/// response, which is coupled with all and is never eliminated.
namespace cenote::math::sparse {

/// Batches straddle no cache line if their arrays begin at a multiple of this many numbers.
inline std::size_t aligned(std::size_t offset) {
  return (offset + lane_count - 1) / lane_count * lane_count;
}

/// A front's panel holds its pivots' columns, each over the pivots and then the border.
///
/// A family is the fronts with equally many pivots and the same border, such as the schools of one
/// district. They are computed on in batches, one front in each SIMD lane.
struct Family {
  std::size_t pivots;
  std::size_t lanes;  // 1 for a lone front
  std::size_t batches;
  std::size_t first_slot;   // of its panels in a matrix
  std::size_t first_place;  // of its pivots in a vector
  FewIndices border;        // their places; the response is the last
  FewIndices update_slots;  // of the border's lower triangle, column by column

  std::size_t height() const { return pivots + border.size(); }
};

/// Where each number is. A variable has a place in a vector, and an entry of the lower triangle a
/// slot in a matrix. Both are padded, so that every batch is full.
class Pattern {
 public:
  /// `fronts` are in their order of elimination, and their borders leave out the response.
  Pattern(std::size_t variables, const std::vector<Front>& fronts);

  /// In the order of elimination.
  const std::vector<Family>& families() const { return families_; }

  std::int32_t response() const { return static_cast<std::int32_t>(positions_.size() - 1); }
  std::size_t places() const { return diagonal_.size(); }
  std::size_t slots() const { return slots_; }
  std::int32_t place_of(std::int32_t variable) const { return positions_[variable].place; }
  template <typename Visit>
  void for_each_variable(const Visit& visit) const {
    for (std::size_t variable = 0; variable + 1 < positions_.size(); ++variable) {
      visit(variable, positions_[variable].place);
    }
  }
  /// Of two variables that are coupled, in either order.
  std::int32_t slot_of(std::int32_t a, std::int32_t b) const;

  /// By place.
  const Indices& diagonal() const { return diagonal_; }
  /// The diagonal's slots in the lanes that hold no front. They must be given the value 1.
  const Indices& padding() const { return padding_; }

  /// Room for the square over any border, and a vector over its front.
  std::size_t scratch_size() const { return scratch_size_; }
  /// Multiplications in one factorisation, with those of idle lanes.
  double operations() const;

 private:
  struct Position {
    std::int32_t place;
    std::int32_t family;
    std::int32_t pivot;        // which of its front's
    std::int32_t column_slot;  // of its column's first row
  };

  void add_family(std::span<const Front* const> members);
  void find_update_slots(Family& family, FewIndices border) const;

  std::vector<Family> families_;
  std::vector<Position> positions_;
  Indices diagonal_;
  Indices padding_;
  std::size_t slots_ = 0;
  std::size_t scratch_size_ = 0;
};

}  // namespace cenote::math::sparse
