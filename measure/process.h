#pragma once

#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cenote {

struct Launch {
  std::vector<std::string> words;
  double most_seconds = HUGE_VAL;
  bool keeps_output = false;
  std::map<std::string, std::string> environment;  // on top of our own
  std::filesystem::path folder = ".";
};

struct ProcessResult {
  double seconds = 0;
  double cpu_seconds = 0;  // with the children that it waited for
  double peak_bytes = 0;   // of the largest of those processes
  double output_bytes = 0;
  bool has_timed_out = false;
  std::string failure;  // empty if it exited with 0 in time; else with its last line of errors
  std::string end_of_output;
  std::string end_of_errors;
};

/// Runs a program, without a shell and without input. All that it started is killed when it ends,
/// outlasts the limit, `tick` throws, or this process dies. One that cannot be started is a
/// UserError.
ProcessResult run_process(const Launch& launch, const std::function<void()>& tick);

/// What follows the last of these characters, but for white space at the end.
std::string last_part(const std::string& text, std::string_view separators);

}  // namespace cenote
