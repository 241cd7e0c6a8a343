#include "support/parallel.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <sched.h>

#include "support/cgroups.h"
#include "support/error.h"
#include "support/options.h"

namespace cenote {

namespace {

thread_local const std::atomic<bool>* interruption = nullptr;

}  // namespace

InterruptibleScope::InterruptibleScope(const std::atomic<bool>* flag)
    : outer_(std::exchange(interruption, flag)) {}

InterruptibleScope::~InterruptibleScope() { interruption = outer_; }

std::size_t available_threads() {
  static const double quota = CgroupLimits::of_this_process().processors.value_or(HUGE_VAL);
  cpu_set_t allowed;
  const double processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : static_cast<double>(std::thread::hardware_concurrency());
  return std::clamp<std::size_t>(static_cast<std::size_t>(std::min(processors, std::ceil(quota))),
                                 1, option::threads.most);
}

void parallel_for(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&, flag = interruption] {
    const InterruptibleScope inherited(flag);
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        if (flag != nullptr && *flag) {
          throw Interrupted();
        }
        task(i);
      } catch (...) {
        failures[i] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < std::min(threads, count); ++i) {
      try {
        helpers.emplace_back(work);
      } catch (const std::system_error&) {
        break;  // under a limit on threads or memory, fewer do the work
      }
    }
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

}  // namespace cenote
