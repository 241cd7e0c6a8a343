#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace cenote {

/// CRC-64/ECMA-182: a short stand-in for long content. It finds accidents, not forgeries.
class Checksum {
 public:
  /// Each text is followed by a byte that no text has.
  void add(std::string_view text) {
    constexpr std::byte end{0};
    add_bytes(std::as_bytes(std::span(text)));
    add_bytes({&end, 1});
  }
  void add_bytes(std::span<const std::byte> bytes);
  std::string text() const { return fmt::format("{:016x}", remainder_); }

 private:
  std::uint64_t remainder_ = 0;
};

inline std::string fingerprint(std::string_view text) {
  Checksum sum;
  sum.add(text);
  return sum.text();
}

}  // namespace cenote
