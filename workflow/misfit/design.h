#pragma once

#include "math/vectors.h"
#include "workflow/model_data.h"

/// The options and the settings of the rows that are searched for a misfit.
namespace cenote::misfit {

struct Option {
  Option(std::string symbol_name, const ColumnData& column, bool of_block);

  std::string symbol;
  std::string name;  // of its column
  bool is_in_block;
  const Numbers* values;
  Indices places;  // of each value among the distinct ones
  std::size_t distinct;
  /// The places, from -1 to 1. Empty for fewer than three.
  Vector ranks;
};

/// The rows, level by level of one factor.
struct Groups {
  Groups(std::string factor_name, const Levels& levels);

  std::size_t count() const { return labels.size(); }

  /// A value for each row, group by group, less its group's mean.
  template <typename ValueOfRow>
  Vector centred(const ValueOfRow& value_of) const {
    Vector values(order.size());
    for (std::size_t group = 0; group < count(); ++group) {
      // From the group's first value, so that a constant leaves exact zeros.
      const double first = value_of(order[starts[group]]);
      double total = 0;
      for (std::size_t i = starts[group]; i < starts[group + 1]; ++i) {
        total += values[i] = value_of(order[i]) - first;
      }
      const double mean = total / static_cast<double>(starts[group + 1] - starts[group]);
      for (std::size_t i = starts[group]; i < starts[group + 1]; ++i) {
        values[i] -= mean;
      }
    }
    return values;
  }

  std::string factor;               // empty if all rows are one group
  std::vector<std::string> labels;  // of the levels that have rows
  std::vector<std::size_t> order;
  std::vector<std::size_t> starts;  // of each group in `order`, and then its end
};

/// Makes `column` of length 1, and orthogonal to some that are so. Returns false, and leaves zeros,
/// if they span it.
bool orthonormalise(std::span<double> column, const std::vector<std::span<const double>>& earlier);

/// The log of the chance that so many terms explain this much of normal noise, whose variance was
/// estimated with this freedom.
double log_p_of_f_test(double explained, double terms, double variance, double freedom);

}  // namespace cenote::misfit
