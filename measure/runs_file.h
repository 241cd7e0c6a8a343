#pragma once

#include "measure/trial.h"
#include "support/files.h"

namespace cenote::tuning {

struct Run {
  Configuration configuration;
  RunResult result;
};

/// A space's table of runs, to which each run is added as it ends. See table/runs.h.
class RunsFile {
 public:
  /// Reads the runs that it has. A file of anything else, or one that another process is adding to,
  /// is a UserError. Nothing is written before `open`. Without a path, no file is kept.
  RunsFile(const Space& space, std::filesystem::path path, bool retries_failures);

  /// Those that count: the space still has their values, and they are not to be run again.
  const std::vector<Run>& runs() const { return runs_; }
  const std::vector<std::string>& notes() const { return notes_; }
  /// All its rows, as CSV.
  const std::string& text() const { return text_; }

  /// Creates the file, so that a path that cannot be written costs no run.
  void open();
  void add(const Run& run);

 private:
  void lock(int flags);
  void read_rows();
  std::optional<Run> run_in(const Table& table, std::size_t row) const;
  void append(std::string_view text);

  const Space& space_;
  std::filesystem::path path_;
  bool retries_failures_;
  std::string text_;
  std::optional<Descriptor> descriptor_;
  std::size_t size_ = 0;  // of the file, without a line that was cut short
  bool is_cut_short_ = false;
  bool is_open_ = false;
  std::vector<Run> runs_;
  std::vector<std::string> notes_;
};

}  // namespace cenote::tuning
