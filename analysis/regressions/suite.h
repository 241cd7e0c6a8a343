#pragma once

#include <array>
#include <span>

#include "support/options.h"
#include "workflow/fit.h"

/// What `gate` and `changes` share: a table of benchmarks' times, and a fit of a standard model.
namespace cenote {

namespace option {
inline constexpr NumberOption least_change{{"threshold", "SuiteOptions::threshold"}, 0};
}

struct SuiteOptions {
  /// Columns for `time` and `benchmark`. The second may be several, as in `name+size`.
  std::map<std::string, std::string> columns;
  /// A smaller relative change is of no interest.
  double threshold = 0.02;
  /// Statements that replace the model's own.
  std::vector<std::string> priors;
  FitOptions fit = default_fit();

  /// Short chains, with a seed, so that a build gets the same verdict each time.
  static FitOptions default_fit();
};

/// From text such as `2%`.
double read_least_change(std::string_view text);

/// The name of what all benchmarks have in common.
inline constexpr const char* all_benchmarks = "(all)";

/// A relative change, so 0.1 is 10% slower: its median, and its 90% interval.
struct Change {
  double q50 = NAN;
  double q05 = NAN;
  double q95 = NAN;

  static Change of_logarithms(std::vector<double> draws);
};

/// Where a table has its times, and what tells its benchmarks apart.
struct SuiteColumns {
  std::string time;
  std::vector<std::string> names;

  /// The same for all the tables. `others` are columns with another use, and `advice` says how to
  /// name the benchmarks' column.
  static SuiteColumns of(std::span<const Table> tables, const SuiteOptions& options,
                         const std::vector<std::string>& others, const std::string& advice);
  /// The table's rows with only the columns `benchmark` and `time`, the second under its own name.
  Table taken_from(const Table& table) const;
};

/// A column of labels, from the text of each row.
Column labels_named(std::string name, std::size_t rows,
                    const std::function<std::string(std::size_t)>& label_of);

/// A fit of a standard model to a table that has its names, but for the time's.
class SuiteFit {
 public:
  SuiteFit(const std::string& model, const Table& table, const std::string& time,
           const SuiteOptions& options, std::vector<std::string> keep);

  const ModelData& data() const { return fit_.posterior->record().data; }
  const Levels& levels(const std::string& factor) const { return data().factors.at(factor).levels; }
  /// In their original units, row by row.
  const Numbers& times() const { return data().columns.at("time")[0].values; }
  std::size_t draws() const { return fit_.posterior->all_draws(); }
  /// For each of `count` elements of a variable, all its draws.
  std::vector<double> read(const std::string& name, std::size_t first, std::size_t count) const;

  /// Whether one chain finds far more often than another what holds in these draws.
  bool chains_disagree(const std::vector<bool>& holds) const;
  /// With one of those benchmarks that the chains disagree on, if there are any.
  std::vector<std::string> warnings(const std::vector<std::string>& disputed) const;

 private:
  SampledFit fit_;
};

/// 1 if a change, as a logarithm, is a slowdown beyond the threshold; -1 if a speedup; else 0.
int direction_of(double log_ratio, double threshold);

}  // namespace cenote
