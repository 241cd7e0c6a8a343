#include "support/checksum.h"

#include <boost/crc.hpp>
#include <gtest/gtest.h>

#include "math/random.h"

namespace cenote {
namespace {

TEST(Checksum, IsBoostsCrcForPiecesOfAnyLength) {
  Rng rng(1);
  Checksum ours;
  boost::crc_optimal<64, 0x42f0e1eba9ea3693> theirs;
  for (std::size_t length = 0; length < 70; ++length) {
    std::vector<std::byte> piece(length);
    std::ranges::generate(piece, [&] { return static_cast<std::byte>(rng.below(256)); });
    ours.add_bytes(piece);
    theirs.process_bytes(piece.data(), piece.size());
    ASSERT_EQ(ours.text(), fmt::format("{:016x}", theirs.checksum()));
  }
}

}  // namespace
}  // namespace cenote
