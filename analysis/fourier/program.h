#pragma once

#include <filesystem>

#include "analysis/fourier/system.h"

namespace cenote::fourier {

struct ProgramOptions {
  std::string command;
  std::vector<std::string> options;
  /// The last word that the program prints is its value, and not the seconds that it takes.
  bool reads_output = false;
  double time_limit = 600;  // seconds a run
  std::size_t repeats = 5;
  std::filesystem::path log;
  bool retries_failures = false;
  /// Called during a run; it may throw.
  std::function<void()> tick = [] {};
  /// Called after each configuration, with a warning if it failed.
  std::function<void(const std::string&)> on_measured = [](const std::string&) {};
};

/// Measures by running the user's program: the median of its repeats, and of as many again where
/// their standard deviation is over 10% of their mean. `valid` lists the allowed configurations.
System system_of_program(const ProgramOptions& program, const Table* valid,
                         std::optional<Range> range);

}  // namespace cenote::fourier
