#pragma once

/// What passes between Cenote and the keeper, the small program that starts and times each run.
namespace cenote {

/// A socket. The keeper writes its report there, and ends the run early if the other end closes.
inline constexpr int keeper_socket = 3;

struct KeeperReport {
  int start_error = 0;  // an errno
  int wait_status = 0;
  bool has_timed_out = false;
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_bytes = 0;
};

}  // namespace cenote
