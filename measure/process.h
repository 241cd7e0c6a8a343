#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cenote {

struct ProcessResult {
  double seconds = 0;
  std::string failure;  // empty if it exited with 0 in time
  std::string end_of_output;
  std::string end_of_errors;
};

/// Runs a program, without a shell and without input. All that it started is killed when it ends,
/// outlasts the limit, or `tick` throws. One that cannot be started is a UserError.
ProcessResult run_process(std::vector<std::string> words, double most_seconds, bool keeps_output,
                          const std::function<void()>& tick);

}  // namespace cenote
