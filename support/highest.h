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

}  // namespace cenote
