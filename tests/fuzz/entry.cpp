#include <cstdint>

#include "targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  cenote::fuzz::CENOTE_TRY({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
