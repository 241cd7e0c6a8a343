#pragma once

#include <cstddef>
#include <string_view>

namespace cenote {

/// The bytes that this process can still take: of the machine's, its container's and `ulimit`'s.
std::size_t available_memory();

/// Throws a UserError if `bytes` are more than that. Linux would grant them, and kill the process
/// when it used them. `what` is the subject of "needs".
void require_memory(double bytes, std::string_view what);

}  // namespace cenote
