#include "cli/progress.h"

#include <csignal>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands.h"
#include "support/text.h"

namespace cenote::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::atomic<bool> unwinds_on_interrupt = false;
std::atomic<int> received_signal = 0;

/// A second Ctrl-C does not wait for the transition under way.
void on_interrupt(int signal) {
  if (received_signal.exchange(signal) == SIGINT || !unwinds_on_interrupt) {
    _exit(interrupted_code());
  }
}

}  // namespace

void exit_on_interrupt() {
  std::signal(SIGINT, on_interrupt);
  for (const int signal : {SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_interrupt) == SIG_IGN) {
      std::signal(signal, SIG_IGN);  // as under nohup
    }
  }
}

int interrupted_code() { return 128 + (received_signal != 0 ? received_signal.load() : SIGINT); }

ProgressLine::ProgressLine(bool is_wanted, std::string label)
    : is_shown_(is_wanted && isatty(STDERR_FILENO) != 0), label_(std::move(label)) {
  unwinds_on_interrupt = true;
}

ProgressLine::~ProgressLine() {
  unwinds_on_interrupt = false;
  erase();
}

void ProgressLine::erase() const {
  if (is_shown_) {
    std::fwrite(erase_line.data(), 1, erase_line.size(), stderr);
  }
}

std::string ProgressLine::time_left(const Progress& progress, double seconds) const {
  if (!done_at_start_ || progress.done <= *done_at_start_) {
    return "";
  }
  const double left =
      seconds * (progress.planned - progress.done) / (progress.done - *done_at_start_);
  return left < 120 ? fmt::format(", about {:.0f} s left", left)
                    : fmt::format(", about {:.0f} min left", left / 60);
}

void ProgressLine::update(const Progress& progress) {
  if (received_signal != 0) {
    throw Interrupted();
  }
  if (!is_shown_) {
    return;
  }
  const Clock::time_point now = Clock::now();
  Clock::time_point due = next_redraw_;
  if (now < due ||
      !next_redraw_.compare_exchange_strong(due, now + std::chrono::milliseconds(100))) {
    return;
  }
  constexpr std::size_t width = 24;
  const double seconds = std::chrono::duration<double>(now - start_).count();
  fmt::print(stderr, "{}{} [{:<{}}] {}/{}, {:.0f} s{}{}", erase_line, label_,
             std::string(width * progress.done / progress.planned, '#'), width, progress.done,
             progress.planned, seconds, time_left(progress, seconds),
             progress.divergences > 0 ? ", " + counted(progress.divergences, "divergence") : "");
}

}  // namespace cenote::cli
