#include "math/sparse/pattern.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "support/error.h"

namespace cenote::math::sparse {

Pattern::Pattern(std::size_t variables, const std::vector<Front>& fronts)
    : positions_(variables + 1) {
  std::vector<std::size_t> front_of(variables + 1, fronts.size());
  for (std::size_t front = 0; front < fronts.size(); ++front) {
    for (const std::int32_t pivot : fronts[front].pivots) {
      front_of[pivot] = front;
    }
  }
  // A front's children have a parent that is earlier than its own, so in the order of their
  // parents all families come after those that update them.
  const auto key_of = [&](const Front* front) {
    const std::size_t parent = front->border.empty() ? fronts.size() : front_of[front->border[0]];
    return std::tuple<std::size_t, std::size_t, const FewIndices&>(parent, front->pivots.size(),
                                                                   front->border);
  };
  std::vector<const Front*> sorted(fronts.size());
  std::ranges::transform(fronts, sorted.begin(), [](const Front& front) { return &front; });
  if (!std::ranges::is_sorted(sorted, {}, key_of)) {
    std::ranges::stable_sort(sorted, {}, key_of);
  }
  std::vector<const Front*> firsts;
  families_.reserve(fronts.size());
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if(first, sorted.end(),
                                  [&](const Front* it) { return key_of(it) != key_of(*first); });
    firsts.push_back(*first);
    add_family({std::exchange(first, end), end});
  }
  ensure(slots_ < std::numeric_limits<std::int32_t>::max(), "a factor's slots have 31 bits");
  positions_.back() = {static_cast<std::int32_t>(places()), -1, 0,
                       static_cast<std::int32_t>(slots_)};
  diagonal_.push_back(static_cast<std::int32_t>(slots_++));

  // Later families first, since a slot is found through the border of its column's family.
  for (std::size_t number = families_.size(); number-- > 0;) {
    find_update_slots(families_[number], firsts[number]->border);
  }
}

void Pattern::add_family(std::span<const Front* const> members) {
  const std::size_t pivots = members[0]->pivots.size();
  const std::size_t border = members[0]->border.size() + 1;
  const std::size_t height = pivots + border;
  const std::size_t lanes = members.size() > 1 ? lane_count : 1;
  const std::size_t batches = (members.size() + lanes - 1) / lanes;
  slots_ = lanes > 1 ? aligned(slots_) : slots_;
  families_.push_back({pivots, lanes, batches, slots_, places()});
  const std::size_t first_place = places();
  diagonal_.resize(first_place + batches * pivots * lanes);
  for (std::size_t member = 0; member < batches * lanes; ++member) {
    for (std::size_t pivot = 0; pivot < pivots; ++pivot) {
      const std::size_t column = member / lanes * pivots + pivot;
      const std::size_t column_slot = slots_ + column * height * lanes + member % lanes;
      const std::size_t place = first_place + column * lanes + member % lanes;
      diagonal_[place] = static_cast<std::int32_t>(column_slot + pivot * lanes);
      if (member >= members.size()) {
        padding_.push_back(diagonal_[place]);
        continue;
      }
      positions_[members[member]->pivots[pivot]] = {
          static_cast<std::int32_t>(place), static_cast<std::int32_t>(families_.size() - 1),
          static_cast<std::int32_t>(pivot), static_cast<std::int32_t>(column_slot)};
    }
  }
  slots_ += batches * pivots * height * lanes;
  scratch_size_ = std::max(scratch_size_, (border * border + height) * lanes);
}

void Pattern::find_update_slots(Family& family, FewIndices border) const {
  border.push_back(response());
  std::ranges::sort(border, {}, [&](std::int32_t variable) { return place_of(variable); });
  for (std::size_t column = 0; column < border.size(); ++column) {
    family.border.push_back(place_of(border[column]));
    for (std::size_t row = column; row < border.size(); ++row) {
      family.update_slots.push_back(slot_of(border[row], border[column]));
    }
  }
}

std::int32_t Pattern::slot_of(std::int32_t a, std::int32_t b) const {
  const bool is_a_first = place_of(a) < place_of(b);
  const Position& column = positions_[is_a_first ? a : b];
  const Position& row = positions_[is_a_first ? b : a];
  if (column.family < 0) {
    return column.column_slot;
  }
  const Family& family = families_[column.family];
  const std::size_t position =
      row.family == column.family
          ? row.pivot
          : family.pivots +
                (std::ranges::lower_bound(family.border, row.place) - family.border.begin());
  return static_cast<std::int32_t>(column.column_slot + position * family.lanes);
}

double Pattern::operations() const {
  double operations = 0;
  for (const Family& family : families_) {
    operations +=
        family.batches * family.lanes * operations_of_front(family.pivots, family.border.size());
  }
  return operations;
}

}  // namespace cenote::math::sparse
