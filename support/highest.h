#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace cenote {

/// Up to `most` of the items with the highest scores, in their own order.
template <typename Item, typename Score>
std::vector<const Item*> highest(const std::vector<Item>& items, std::size_t most,
                                 const Score& score) {
  std::vector<const Item*> chosen(items.size());
  std::iota(chosen.begin(), chosen.end(), items.data());
  std::ranges::stable_sort(chosen, std::greater(), [&](const Item* item) { return score(*item); });
  chosen.resize(std::min(most, chosen.size()));
  std::ranges::sort(chosen);
  return chosen;
}

template <typename Item>
std::vector<Item> first_of(const std::vector<Item>& items, std::size_t most) {
  return {items.begin(), items.begin() + static_cast<std::ptrdiff_t>(std::min(items.size(), most))};
}

/// Up to `most` of the positions below `count`, with the first and the last.
inline std::vector<std::size_t> evenly_spaced(std::size_t count, std::size_t most) {
  std::vector<std::size_t> positions(std::min(count, most));
  for (std::size_t i = 1; i < positions.size(); ++i) {
    positions[i] = i * (count - 1) / (positions.size() - 1);
  }
  return positions;
}

}  // namespace cenote
