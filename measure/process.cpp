#include "measure/process.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <future>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"
#include "support/text.h"

namespace cenote {
namespace {

using Clock = std::chrono::steady_clock;

/// A file without a name. Unlike a pipe, it never makes the program that is timed wait for us.
class Capture {
 public:
  Capture() : file_(std::tmpfile()) {
    if (file_ == nullptr) {
      throw UserError(fmt::format("cannot create a temporary file: {}", std::strerror(errno)));
    }
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { std::fclose(file_); }

  int descriptor() const { return fileno(file_); }

  /// The last few kilobytes.
  std::string end() const {
    constexpr off_t most = 4096;
    const off_t size = lseek(descriptor(), 0, SEEK_END);
    std::string text(most, '\0');
    text.resize(std::max<ssize_t>(
        0, pread(descriptor(), text.data(), most, std::max<off_t>(0, size - most))));
    return text;
  }

 private:
  std::FILE* file_;
};

/// Starts a program in a process group of its own, so that its children can be killed with it.
/// `output` is a descriptor, or negative to discard the output.
pid_t spawn(std::vector<std::string>& words, int output, int errors) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&files, output < 0 ? STDIN_FILENO : output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0].c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw UserError(fmt::format("cannot run {}: {}", quote(words[0]), std::strerror(error)));
  }
  return child;
}

/// A running program. A thread waits for it, so that its end is timed without delay.
class Child {
 public:
  explicit Child(pid_t id)
      : id_(id), end_(std::async(std::launch::async, [this] { return wait(); })) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);  // in case it left its group
    end_.wait();
    waitpid(id_, nullptr, 0);
  }

  const std::shared_future<Clock::time_point>& end() const { return end_; }

  /// Empty if it succeeded. It must have ended.
  std::string failure() const {
    if (status_.si_code != CLD_EXITED) {
      return fmt::format("it was killed by signal {}", status_.si_status);
    }
    return status_.si_status == 0 ? "" : fmt::format("it exited with code {}", status_.si_status);
  }

 private:
  /// Leaves it a zombie, so that no other process takes its id before its group is killed.
  Clock::time_point wait() {
    while (waitid(P_PID, id_, &status_, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    return Clock::now();
  }

  pid_t id_;
  siginfo_t status_{};
  std::shared_future<Clock::time_point> end_;
};

}  // namespace

ProcessResult run_process(std::vector<std::string> words, double most_seconds, bool keeps_output,
                          const std::function<void()>& tick) {
  if (words.empty()) {
    throw UserError("the command is empty");
  }
  const Capture output;
  const Capture errors;
  tick();
  const Clock::time_point start = Clock::now();
  const auto seconds_at = [&](Clock::time_point then) {
    return std::chrono::duration<double>(then - start).count();
  };
  const Child child(spawn(words, keeps_output ? output.descriptor() : -1, errors.descriptor()));
  bool has_ended = false;
  while (!has_ended && seconds_at(Clock::now()) <= most_seconds) {
    has_ended = child.end().wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    if (!has_ended) {
      tick();
    }
  }
  const double seconds = seconds_at(has_ended ? child.end().get() : Clock::now());
  return {seconds,
          seconds > most_seconds
              ? fmt::format("it outlasted the time limit of {:g} s", most_seconds)
              : child.failure(),
          output.end(), errors.end()};
}

}  // namespace cenote
