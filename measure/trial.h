#pragma once

#include <functional>

#include "measure/space.h"

namespace cenote::tuning {

struct RunResult {
  enum class Status { Ok, Timeout, Failed };

  Status status = Status::Ok;
  std::vector<double> outcomes;  // one for each of the space's, if it is Ok
  std::string message;
  double limit = HUGE_VAL;
};

/// Some runs of one configuration, one after the other.
struct Trial {
  Configuration configuration;
  std::size_t runs = 1;
};

/// As it would be typed in the space's folder, with its environment. Empty if there is no command.
std::string command_line(const Space& space, const Configuration& configuration);
/// The same, after `prepare`.
std::string prepared_command_line(const Space& space, const Configuration& configuration);

/// Throws unless the space has a command that gives all its outcomes.
void require_command(const Space& space);

/// Warms up, and then gives each run to `take`, up to the first that has no outcomes.
void run_trial(const Space& space, const Trial& trial, const std::function<void()>& tick,
               const std::function<void(const RunResult&)>& take);

}  // namespace cenote::tuning
