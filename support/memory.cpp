#include "support/memory.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

#include <fmt/format.h>
#include <sys/resource.h>

#include "support/cgroups.h"
#include "support/error.h"
#include "support/text.h"

namespace cenote {
namespace {

/// The number after `key` in a file of the kernel's.
std::optional<std::size_t> number_in(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// Of this process, by its name in /proc.
std::size_t in_use(std::string_view key) {
  return 1024 * number_in("/proc/self/status", key).value_or(0);
}

std::size_t left_of(std::optional<std::size_t> limit, std::size_t used) {
  return limit ? *limit - std::min(*limit, used) : SIZE_MAX;
}

std::optional<std::size_t> user_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
             ? std::optional(limit.rlim_cur)
             : std::nullopt;
}

}  // namespace

std::size_t available_memory() {
  const std::optional<std::size_t> free = number_in("/proc/meminfo", "MemAvailable:");
  const std::optional<double> of_group = CgroupLimits::of_this_process().bytes;
  return std::min(
      {free ? 1024 * (*free + number_in("/proc/meminfo", "SwapFree:").value_or(0)) : SIZE_MAX,
       of_group ? left_of(static_cast<std::size_t>(*of_group), in_use("RssAnon:")) : SIZE_MAX,
       left_of(user_limit(RLIMIT_AS), in_use("VmSize:")),
       left_of(user_limit(RLIMIT_DATA), in_use("VmData:"))});
}

void require_memory(double bytes, std::string_view what) {
  constexpr double too_little_to_ask = 1U << 24U;
  if (bytes < too_little_to_ask) {
    return;
  }
  if (const auto available = static_cast<double>(available_memory()); bytes > available) {
    throw UserError(fmt::format("{} needs {} of memory, and {} are available", what, as_size(bytes),
                                as_size(available)));
  }
}

}  // namespace cenote
