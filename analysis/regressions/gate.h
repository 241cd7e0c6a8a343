#pragma once

#include "analysis/regressions/suite.h"

namespace cenote {

namespace option {
inline constexpr UserOption same_machine{"same_machine", "GateOptions::is_same_machine",
                                         UserOption::Form::Switch};
inline constexpr UserOption exact{"exact", "GateOptions::is_exact", UserOption::Form::Switch};
inline constexpr NumberOption gate_probability{{"fail_above", "GateOptions::probability"}, 0, 1};
}  // namespace option

struct GateOptions : SuiteOptions {
  /// Then the common shift is part of each benchmark's change.
  bool is_same_machine = false;
  /// A benchmark has changed if that is likelier than this.
  double probability = 0.5;
  /// The values are counts that never vary, so they are compared without a model.
  bool is_exact = false;
};

/// Which benchmarks differ between two runs of a suite.
struct Gate {
  /// In the order of the report.
  enum class Verdict { Slower, Faster, NeedsRuns, OnlyOld, OnlyNew, Unchanged };

  struct Benchmark {
    std::string name;
    Verdict verdict;
    Change change;
    // The probabilities of a change beyond the threshold.
    double slower = NAN;
    double faster = NAN;
    // In the old and in the new.
    std::array<double, 2> medians{NAN, NAN};
    std::array<std::size_t, 2> runs{};
  };

  std::vector<Benchmark> benchmarks;  // by verdict, and then the worst first
  Benchmark shift;
  double threshold;
  bool is_same_machine;
  std::vector<std::string> notes;
  bool is_exact = false;  // then there is no shift

  std::size_t count(Verdict verdict) const;
  bool has_failed() const { return count(Verdict::Slower) > 0; }
};

Gate gate(const Table& before, const Table& after, const GateOptions& options = {});

}  // namespace cenote
