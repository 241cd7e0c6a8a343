#pragma once

#include "analysis/regressions/suite.h"

namespace cenote {

namespace option {
inline constexpr UserOption order{"order", "ChangesOptions::order", UserOption::Form::Text};
inline constexpr UserOption series{"series", "SuiteOptions::columns", UserOption::Form::Text};
inline constexpr UserOption runner{"runner", "ChangesOptions::runner", UserOption::Form::Text};
inline constexpr UserOption date{"date", "ChangesOptions::date", UserOption::Form::Text};
inline constexpr NumberOption false_discoveries{
    {"fdr", "ChangesOptions::false_discovery_rate"}, 0, 1};
}  // namespace option

struct ChangesOptions : SuiteOptions {
  // Columns. All but the first may be empty.
  std::string order = "commit";
  std::string runner;
  std::string date;
  /// The share of the listed steps that may be expected to be false.
  double false_discovery_rate = 0.05;
};

/// The steps in a history of benchmarks.
struct Changes {
  /// Commits are numbered from the oldest. A step is at the first commit with the new level.
  struct Step {
    std::size_t series;
    std::size_t likeliest;
    std::size_t first;
    std::size_t last;
    Change change;
    double probability;
  };

  /// Relative to its first level, so 0.1 is 10% slower. Each run is less its runner's effects.
  struct Series {
    std::string name;
    std::vector<double> levels;  // by commit; NaN before its first run and after its last
    std::vector<std::pair<std::size_t, double>> runs;  // the commit, and the median of its repeats
  };

  std::vector<std::string> commits;
  std::vector<Series> series;  // the last is what all have in common
  std::vector<Step> steps;     // from the oldest
  std::vector<Step> doubtful;  // others that are possible, from the newest
  double threshold;
  double false_discovery_rate;
  std::vector<std::string> notes;

  double expected_false() const;
};

Changes changes(const Table& history, const ChangesOptions& options = {});

}  // namespace cenote
