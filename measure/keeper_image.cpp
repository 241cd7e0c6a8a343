#include "measure/keeper_image.h"

asm(".pushsection .rodata\n"
    "cenote_keeper_start: .incbin \"" CENOTE_KEEPER
    "\"\n"
    "cenote_keeper_end: .popsection");

extern "C" {
[[gnu::visibility("hidden")]] extern const char cenote_keeper_start[];  // NOLINT(*-c-arrays)
[[gnu::visibility("hidden")]] extern const char cenote_keeper_end[];    // NOLINT(*-c-arrays)
}

namespace cenote {

std::string_view keeper_image() { return {cenote_keeper_start, cenote_keeper_end}; }

}  // namespace cenote
