#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/numbers.h"

namespace cenote::math::sparse {

/// Numbers keys in the order in which they first come. Its table is flat, since an analysis has
/// millions, and a standard map would spend most of its time on allocating them.
template <typename Key, typename Hash>
class Numbering {
 public:
  std::int32_t number_of(const Key& key) {
    if (2 * keys_.size() >= table_.size()) {
      table_.assign(std::max<std::size_t>(64, 4 * table_.size()), none);
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        place_of(keys_[i]) = static_cast<std::int32_t>(i);
      }
    }
    std::int32_t& number = place_of(key);
    if (number == none) {
      number = static_cast<std::int32_t>(keys_.size());
      keys_.push_back(key);
    }
    return number;
  }

  const std::vector<Key>& keys() const { return keys_; }

 private:
  static constexpr std::int32_t none = -1;

  /// By quadratic probing, so that keys with neighbouring hashes may lie together.
  std::int32_t& place_of(const Key& key) {
    for (std::size_t place = Hash()(key), step = 1;; place += step++) {
      std::int32_t& number = table_[place & (table_.size() - 1)];
      if (number == none || keys_[number] == key) {
        return number;
      }
    }
  }

  std::vector<Key> keys_;
  Indices table_;  // its size is a power of two
};

}  // namespace cenote::math::sparse
