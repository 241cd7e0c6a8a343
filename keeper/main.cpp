// keeper SECONDS FOLDER PROGRAM [ARGUMENT...] runs a program once, and kills all that it started.
//
// It is a process of its own so that it keeps the limit while Cenote is suspended, and cleans up
// after Cenote is killed. It is small because a child's peak memory starts at its parent's.

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/keeper_report.h"

namespace {

using cenote::keeper_socket;
using cenote::KeeperReport;

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double seconds_in(timeval time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

/// A descriptor that can be read when a child ends, or the keeper is told to.
int watch_signals() {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
    sigaddset(&watched, signal);
  }
  sigprocmask(SIG_SETMASK, &watched, nullptr);
  return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

/// In a process group of its own. Returns an errno, or 0.
int start(char** words, pid_t& child) {
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  return posix_spawnp(&child, words[0], nullptr, &attributes, words, environ);
}

/// Leaves it a zombie, so that no other process takes its id before its group is killed.
bool has_ended(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) == 0 && state.si_pid == child;
}

/// Until the child ends or the deadline passes. False if the run was called off instead.
bool wait_for(pid_t child, int signals, double deadline) {
  constexpr double longest_ms = 1e6;
  while (!has_ended(child) && now() < deadline) {
    std::array<pollfd, 2> watched{{{signals, POLLIN, 0}, {keeper_socket, POLLIN, 0}}};
    const double left_ms = std::clamp(1e3 * (deadline - now()) + 1, 0.0, longest_ms);
    poll(watched.data(), watched.size(), static_cast<int>(left_ms));
    signalfd_siginfo signal{};
    if (watched[1].revents != 0 ||
        (read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD)) {
      return false;
    }
  }
  return true;
}

/// 0 if it is gone. The parent is the second field after the name, which ends at the last ')'.
long parent_of(long process) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), "/proc/%ld/stat", process);
  const int file = open(text.data(), O_RDONLY);
  text.fill(0);
  const bool is_read = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  const char* name_end = is_read ? std::strrchr(text.data(), ')') : nullptr;
  return name_end == nullptr ? 0 : std::strtol(name_end + 3, nullptr, 10);
}

bool kill_own_children() {
  bool has_killed = false;
  DIR* processes = opendir("/proc");
  if (processes == nullptr) {
    return false;
  }
  while (const dirent* entry = readdir(processes)) {
    const long process = std::strtol(entry->d_name, nullptr, 10);
    if (process > 0 && parent_of(process) == getpid()) {
      has_killed = kill(static_cast<pid_t>(process), SIGKILL) == 0 || has_killed;
    }
  }
  closedir(processes);
  return has_killed;
}

/// Orphans become the keeper's children, even those that left the group, generation by generation.
void kill_descendants() {
  for (pid_t ended = 0; ended >= 0;) {
    ended = waitpid(-1, nullptr, WNOHANG);
    if (ended == 0) {
      ended = kill_own_children() ? wait(nullptr) : -1;
    }
  }
}

void reap(pid_t child, KeeperReport& report) {
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  rusage usage{};
  wait4(child, &report.wait_status, 0, &usage);
  report.cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime);
  report.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  kill_descendants();
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const double limit = std::strtod(argv[1], nullptr);
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(keeper_socket, F_SETFD, FD_CLOEXEC);
  const int signals = watch_signals();

  KeeperReport report;
  pid_t child = 0;
  report.start_error = chdir(argv[2]) == 0 ? 0 : errno;
  const double began = now();
  report.start_error = report.start_error != 0 ? report.start_error : start(argv + 3, child);
  if (report.start_error == 0) {
    const bool is_wanted = wait_for(child, signals, began + limit);
    report.seconds = now() - began;
    report.has_timed_out = report.seconds >= limit;
    reap(child, report);
    if (!is_wanted) {
      return 1;
    }
  }
  return send(keeper_socket, &report, sizeof report, MSG_NOSIGNAL) > 0 ? 0 : 1;
}
