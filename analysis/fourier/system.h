#pragma once

#include <functional>
#include <optional>

#include "analysis/fourier/spectrum.h"
#include "table/table.h"

namespace cenote::fourier {

/// What can be measured.
struct System {
  std::vector<std::string> options;
  std::string target;
  /// The valid configurations, each once; none if all are valid.
  std::vector<Configuration> valid;
  /// False where they may be a sample of a larger space, as a table's rows may.
  bool is_whole = true;
  std::optional<Range> range;
  std::vector<std::string> notes;
  /// Nothing where the measurement fails.
  std::function<std::optional<double>(const Configuration&)> measure;

  double size() const;
  bool has_every_combination() const;
};

struct TableColumns {
  std::string target;
  /// Names, or patterns with `*`. Without any, all columns that are left are options.
  std::vector<std::string> options;
  std::vector<std::string> ignored;
  /// The table has every valid configuration.
  bool is_whole = false;
};

/// The rows are the valid configurations. One that is repeated has the median of its values. Unless
/// a range is given, it is the table's own. The system's notes have the table's.
System system_of_table(const Table& given, const TableColumns& columns, std::optional<Range> range);

/// "0.5,20".
Range read_range(std::string_view text);
/// Throws a UserError unless a range that a user gave, if any, is one that `read_range` takes.
void validate(const std::optional<Range>& given);

/// One for each row. A cell that is not binary is a UserError.
std::vector<Configuration> read_configurations(const Table& table,
                                               const std::vector<std::string>& options);

/// "a=1, b=0", for messages.
std::string describe(const Configuration& configuration, const std::vector<std::string>& options);

/// A UserError, which starts with `place`, unless the value is in the range.
void require_within(const Range& range, double value, const std::function<std::string()>& place);

double median(std::vector<double> values);

}  // namespace cenote::fourier
