#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace cenote {

/// The number of processors that this process may use.
std::size_t available_threads();

/// While it lives, `parallel_for` on this thread throws Interrupted between tasks once `flag` is
/// set.
class InterruptibleScope {
 public:
  explicit InterruptibleScope(const std::atomic<bool>* flag);
  InterruptibleScope(const InterruptibleScope&) = delete;
  InterruptibleScope& operator=(const InterruptibleScope&) = delete;
  ~InterruptibleScope();

 private:
  const std::atomic<bool>* outer_;
};

/// Runs `task(0)` to `task(count - 1)` on up to `threads` threads, the caller's among them. After
/// a failure no further task starts, and the failure of the lowest number is rethrown.
void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& task);

}  // namespace cenote
