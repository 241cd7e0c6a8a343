#include "support/cgroups.h"

#include <fstream>
#include <map>

#include <gtest/gtest.h>
#include <unistd.h>

namespace cenote::test {
namespace {

CgroupLimits limits_under(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "cgroups" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const CgroupLimits limits = CgroupLimits::of_this_process(root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST(Cgroups, AJobsLimitsBindItsSteps) {
  const CgroupLimits limits = limits_under({{"proc/self/cgroup", "0::/slurm/job:7/step\n"},
                                            {"sys/fs/cgroup/slurm/memory.max", "9000\n"},
                                            {"sys/fs/cgroup/slurm/job:7/memory.max", "4000\n"},
                                            {"sys/fs/cgroup/slurm/job:7/cpu.max", "150 100\n"},
                                            {"sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100\n"},
                                            {"sys/fs/cgroup/slurm/job:7/step/memory.max", "max\n"},
                                            {"sys/fs/cgroup/slurm/other/memory.max", "10\n"}});
  EXPECT_EQ(limits.bytes, 4000);
  EXPECT_EQ(limits.processors, 1.5);
}

TEST(Cgroups, AContainerOfVersionOneSeesItsGroupAtTheTop) {
  const CgroupLimits limits =
      limits_under({{"proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n"},
                    {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"},
                    {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300\n"},
                    {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100\n"}});
  EXPECT_EQ(limits.bytes, 4000);
  EXPECT_EQ(limits.processors, 3);
}

TEST(Cgroups, NoQuotaIsNoLimit) {
  const CgroupLimits limits = limits_under({{"proc/self/cgroup", "5:cpu:/\n"},
                                            {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                                            {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100\n"}});
  EXPECT_FALSE(limits.bytes);
  EXPECT_FALSE(limits.processors);
}

}  // namespace
}  // namespace cenote::test
