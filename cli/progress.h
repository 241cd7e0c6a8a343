#pragma once

#include <atomic>
#include <chrono>

#include "workflow/fit_options.h"

namespace cenote::cli {

/// Shows sampling on a terminal, and erases it at the end. While it lives, Ctrl-C makes `update`
/// throw Interrupted, so that the fit is unwound and leaves no file behind.
class ProgressLine {
 public:
  ProgressLine(bool is_wanted, std::string label);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// From now on it shows the time left, at the pace since this many were done.
  void estimate_from(std::size_t done) { done_at_start_ = done; }

  /// Makes way for other text, until the next update.
  void erase() const;

  /// Any thread may call it.
  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  std::string time_left(const Progress& progress, double seconds) const;

  bool is_shown_;
  std::optional<std::size_t> done_at_start_;
  std::string label_;
  Clock::time_point start_ = Clock::now();
  std::atomic<Clock::time_point> next_redraw_ = start_;
};

/// The result of `work`, which runs many fits under `options`, with a line that counts them.
template <typename Work>
auto counting_fits(bool is_wanted, FitOptions& options, const Work& work) {
  ProgressLine progress(is_wanted, "fits");
  options.on_progress = [&](const Progress& state) { progress.update(state); };
  return work();
}

/// From now on Ctrl-C, `kill` and a closed terminal all interrupt the process.
void exit_on_interrupt();

/// As in a shell: 128 and the signal's number, so 130 for Ctrl-C.
int interrupted_code();

}  // namespace cenote::cli
