#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "analysis/fourier/spectrum.h"

namespace cenote::fourier {

/// Every run of a program, written down as it ends, so that a stopped study can go on.
class RunLog {
 public:
  struct Runs {
    std::vector<double> values;
    std::string failure;  // of the last run, if that failed
  };

  /// What makes two studies' runs comparable.
  struct Subject {
    std::string command;
    std::vector<std::string> options;
    bool reads_output;
  };

  /// Reads the log if there is one. A file that is no log of this subject is a UserError.
  RunLog(std::filesystem::path path, const Subject& subject);

  const Runs& of(const Configuration& configuration) { return runs_[configuration]; }
  void add_value(const Configuration& configuration, double value);
  void add_failure(const Configuration& configuration, const std::string& failure);

 private:
  void read(const std::string& header);
  void append(const std::string& line);

  std::filesystem::path path_;
  std::ofstream stream_;
  std::string unwritten_header_;
  std::map<Configuration, Runs> runs_;
};

}  // namespace cenote::fourier
