#include "support/cgroups.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace cenote {
namespace {

namespace fs = std::filesystem;

/// The numbers that a file begins with. "max" ends them.
std::vector<double> numbers_in(const fs::path& path) {
  std::ifstream file(path);
  std::vector<double> numbers;
  for (double number = 0; file >> number;) {
    numbers.push_back(number);
  }
  return numbers;
}

void tighten(std::optional<double>& limit, double value) {
  if (value > 0) {  // version 1 writes no quota as -1
    limit = std::min(limit.value_or(value), value);
  }
}

void read_limits(CgroupLimits& limits, const fs::path& group) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const double bytes : numbers_in(group / name)) {
      tighten(limits.bytes, bytes);
    }
  }
  std::vector<double> quota_and_period;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(numbers_in(group / name), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2) {
    tighten(limits.processors, quota_and_period[0] / quota_and_period[1]);
  }
}

}  // namespace

/// Each line is "NUMBER:CONTROLLERS:PATH", with no controllers in version 2. A container may see
/// its own group at the top, and lack the path below that.
CgroupLimits CgroupLimits::of_this_process(const fs::path& root) {
  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    fs::path group = root / "sys/fs/cgroup" / controllers;
    read_limits(limits, group);
    for (const fs::path& part : fs::path(path).relative_path()) {
      group /= part;
      read_limits(limits, group);
    }
  }
  return limits;
}

}  // namespace cenote
