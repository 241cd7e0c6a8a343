// A checkpoint sums gigabytes of draws. Boost's CRC takes a byte at a time, and zlib and liblzma
// have other polynomials or bit orders, so this takes eight bytes at a time itself.

#include "support/checksum.h"

#include <array>

#include <boost/endian/conversion.hpp>

namespace cenote {
namespace {

/// The remainder of each byte, when from 0 to 7 zeros follow it.
constexpr auto remainders = [] {
  constexpr std::uint64_t polynomial = 0x42f0e1eba9ea3693;
  std::array<std::array<std::uint64_t, 256>, 8> tables{};
  for (std::uint64_t byte = 0; byte < 256; ++byte) {
    std::uint64_t remainder = byte << 56U;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) {
        remainder = (remainder << 1U) ^ ((remainder >> 63U) * polynomial);
      }
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

void Checksum::add_bytes(std::span<const std::byte> bytes) {
  std::uint64_t remainder = remainder_;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const std::uint64_t word =
        remainder ^
        boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(bytes.data()));
    remainder = 0;
    for (unsigned i = 0; i < 8; ++i) {
      remainder ^= remainders[i][(word >> (8 * i)) & 0xffU];
    }
  }
  for (const std::byte byte : bytes) {
    remainder =
        (remainder << 8U) ^ remainders[0][(remainder >> 56U) ^ std::to_integer<unsigned>(byte)];
  }
  remainder_ = remainder;
}

}  // namespace cenote
