#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cenote {

enum class RunOutcome {
  Seconds,        // of wall time
  PrintedNumber,  // the last word of the output
};

/// One run of a user's command.
struct MeasuredRun {
  std::optional<double> value;
  std::string failure;  // why there is no value, as in "it exited with code 1, and said '...'"
};

/// Runs the words once, as `run_process` does. A run that fails has no value, whatever it printed.
MeasuredRun measure_run(std::vector<std::string> words, RunOutcome outcome, double most_seconds,
                        const std::function<void()>& tick);

}  // namespace cenote
