#include "measure/process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/memfd.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/keeper_image.h"
#include "measure/keeper_report.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace cenote {
namespace {

/// A file without a name. Unlike a pipe, it never makes the program that is timed wait for us.
class Capture {
 public:
  Capture() : file_(std::tmpfile()) {
    if (file_ == nullptr) {
      throw UserError(fmt::format("cannot create a temporary file: {}", std::strerror(errno)));
    }
    fcntl(descriptor(), F_SETFD, FD_CLOEXEC);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { std::fclose(file_); }

  int descriptor() const { return fileno(file_); }

  off_t size() const { return lseek(descriptor(), 0, SEEK_END); }

  std::string end() const {
    constexpr off_t most = off_t{16} << 20U;
    const off_t first = std::max<off_t>(0, size() - most);
    std::string text(size() - first, '\0');
    text.resize(std::max<ssize_t>(0, pread(descriptor(), text.data(), text.size(), first)));
    return text;
  }

 private:
  std::FILE* file_;
};

void require_launched(bool has_worked, int error) {
  if (!has_worked) {
    throw UserError(fmt::format("cannot start a process: {}", std::strerror(error)));
  }
}

/// A copy whose number is none of those that the keeper is given.
Descriptor out_of_the_way(const Descriptor& descriptor) {
  Descriptor copy(fcntl(descriptor.number(), F_DUPFD_CLOEXEC, keeper_socket + 1));
  require_launched(copy.number() >= 0, errno);
  return copy;
}

Descriptor keeper_in_memory() {
  Descriptor file = out_of_the_way(
      Descriptor(static_cast<int>(syscall(SYS_memfd_create, "keeper", MFD_CLOEXEC))));
  const std::string_view image = keeper_image();
  const bool is_written = write(file.number(), image.data(), image.size()) == std::ssize(image);
  require_launched(is_written, errno);
  return file;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> as_c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// In a process group of its own, which neither Ctrl-C nor Ctrl-Z reaches.
pid_t spawn_keeper(const Launch& launch, int output, int errors, int socket) {
  static const Descriptor image = keeper_in_memory();
  std::vector<std::string> words{"keeper", fmt::to_string(launch.most_seconds), launch.folder};
  words.insert(words.end(), launch.words.begin(), launch.words.end());
  std::vector<std::string> environment = environment_with(launch.environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&files, launch.keeps_output ? output : STDIN_FILENO,
                                   STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, keeper_socket);
  sigset_t every_signal;
  sigfillset(&every_signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &every_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t keeper = 0;
  const int error =
      posix_spawn(&keeper, fmt::format("/proc/self/fd/{}", image.number()).c_str(), &files,
                  &attributes, as_c_strings(words).data(), as_c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  require_launched(error == 0, error);
  return keeper;
}

/// A run under way; keeper/main.cpp is its other half.
class Keeper {
 public:
  Keeper(const Launch& launch, const Capture& output, const Capture& errors) {
    std::array<int, 2> ends{};
    const int failed = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    require_launched(failed == 0, errno);
    socket_ = std::make_unique<Descriptor>(ends[0]);
    const Descriptor far_end = out_of_the_way(Descriptor(ends[1]));
    id_ = spawn_keeper(launch, output.descriptor(), errors.descriptor(), far_end.number());
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() {
    shutdown(socket_->number(), SHUT_RDWR);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  KeeperReport report(const std::function<void()>& tick) const {
    constexpr int tick_ms = 50;
    pollfd watched{socket_->number(), POLLIN, 0};
    while (poll(&watched, 1, tick_ms) <= 0) {
      tick();
    }
    KeeperReport report;
    if (recv(socket_->number(), &report, sizeof report, 0) != sizeof report) {
      tick();
      throw UserError("the process that timed the run was killed, so the run is not recorded");
    }
    return report;
  }

 private:
  std::unique_ptr<Descriptor> socket_;
  pid_t id_ = 0;
};

std::string failure_in(const KeeperReport& report, double most_seconds) {
  if (report.has_timed_out) {
    return fmt::format("it outlasted the time limit of {:g} s", most_seconds);
  }
  if (WIFSIGNALED(report.wait_status)) {
    return fmt::format("it was killed by signal {}", WTERMSIG(report.wait_status));
  }
  const int code = WEXITSTATUS(report.wait_status);
  return code == 0 ? "" : fmt::format("it exited with code {}", code);
}

}  // namespace

std::string last_part(const std::string& text, std::string_view separators) {
  const std::string filled = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return filled.substr(filled.find_last_of(separators) + 1);
}

ProcessResult run_process(const Launch& launch, const std::function<void()>& tick) {
  if (launch.words.empty()) {
    throw UserError("the command is empty");
  }
  const Capture output;
  const Capture errors;
  tick();
  const KeeperReport report = Keeper(launch, output, errors).report(tick);
  if (report.start_error != 0) {
    throw UserError(fmt::format("cannot run {}: {}", quote(launch.words[0]),
                                std::strerror(report.start_error)));
  }
  ProcessResult result{report.seconds,       report.cpu_seconds,
                       report.peak_bytes,    static_cast<double>(output.size()),
                       report.has_timed_out, failure_in(report, launch.most_seconds),
                       output.end(),         errors.end()};
  const std::string said = result.failure.empty() ? "" : last_part(result.end_of_errors, "\r\n");
  if (!said.empty()) {
    result.failure += ", and said " + quote(said);
  }
  return result;
}

}  // namespace cenote
