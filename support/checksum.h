#pragma once

#include <span>
#include <string>
#include <string_view>

#include <boost/crc.hpp>
#include <fmt/format.h>

namespace cenote {

/// CRC-64/ECMA-182: a short stand-in for long content. It finds accidents, not forgeries.
class Checksum {
 public:
  /// Each text is followed by a byte that no text has.
  void add(std::string_view text) {
    crc_.process_bytes(text.data(), text.size());
    crc_.process_byte(0);
  }
  void add_bytes(std::span<const std::byte> bytes) {
    crc_.process_bytes(bytes.data(), bytes.size());
  }
  std::string text() const { return fmt::format("{:016x}", crc_.checksum()); }

 private:
  boost::crc_optimal<64, 0x42f0e1eba9ea3693> crc_;
};

inline std::string fingerprint(std::string_view text) {
  Checksum sum;
  sum.add(text);
  return sum.text();
}

}  // namespace cenote
