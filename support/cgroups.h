#pragma once

#include <filesystem>
#include <optional>

namespace cenote {

/// The tightest limits of this process's control group and of those above it, as Slurm and
/// Kubernetes set them. Versions 1 and 2 are both read.
struct CgroupLimits {
  std::optional<double> bytes;
  std::optional<double> processors;  // a quota may be a fraction

  /// `root` is what stands for `/`.
  static CgroupLimits of_this_process(const std::filesystem::path& root = "/");
};

}  // namespace cenote
