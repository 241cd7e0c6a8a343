#include "workflow/predict/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "support/text.h"
#include "table/cells.h"

namespace cenote {
namespace {

constexpr double rounding_in_a_file = 1e-6;

/// The columns of one block, as `drop_redundant` would have seen the new rows.
class BlockRows {
 public:
  BlockRows(const ModelData& training, const std::string& block, const ModelData& rows,
            const Table& table)
      : rows_(rows), table_(table) {
    for (const ColumnData& column : training.columns.at(block)) {
      transforms_[column.column] = &column.transforms;
    }
    for (const DroppedColumn& dropped : training.dropped) {
      if (dropped.block == block) {
        transforms_[dropped.column] = &dropped.transforms;
      }
    }
  }

  /// After the first `steps` transforms. NaN where the table does not say.
  std::vector<double> values(const std::string& name, std::size_t steps) const {
    std::vector<double> values(table_.rows(), std::nan(""));
    if (!table_.has(name) || !table_.at(name).doubt.empty()) {
      return values;
    }
    const Column& column = table_.at(name);
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = column.value(row);
      for (const Transform& step : std::span(*transforms_.at(name)).first(steps)) {
        const std::size_t level =
            step.factor.empty() ? 0 : rows_.factors.at(step.factor).levels.of_row[row];
        values[row] = step.is_log() || level < step.scale.size() ? step.apply(values[row], level)
                                                                 : std::nan("");
      }
    }
    return values;
  }

  std::vector<std::size_t> rows_that_break(const DroppedColumn& dropped) const {
    std::vector<double> left = values(dropped.column, dropped.transforms.size());
    std::vector<double> sizes(left.size(), std::abs(dropped.intercept));
    for (const auto& [name, weight] : dropped.weights) {
      const std::vector<double> term = values(name, dropped.transforms.size());
      for (std::size_t row = 0; row < left.size(); ++row) {
        left[row] -= weight * term[row];
        sizes[row] += std::abs(weight) * (1 + std::abs(term[row]));
      }
    }
    std::vector<std::size_t> broken;
    const Column* own = table_.has(dropped.column) ? &table_.at(dropped.column) : nullptr;
    for (std::size_t row = 0; row < left.size(); ++row) {
      const bool is_word =
          own != nullptr && std::isnan(own->value(row)) && !spells_missing(own->cells[row]);
      if (is_word || std::abs(left[row] - dropped.intercept) > rounding_in_a_file * sizes[row]) {
        broken.push_back(row);
      }
    }
    return broken;
  }

 private:
  const ModelData& rows_;
  const Table& table_;
  std::map<std::string, const std::vector<Transform>*> transforms_;
};

std::string describe_dependency(const DroppedColumn& dropped) {
  if (dropped.reason == Redundancy::Constant) {
    return "this option never changed in the fit's rows, so what another value does is unknown and "
           "taken as nothing";
  }
  std::vector<std::string> others;
  others.reserve(dropped.weights.size());
  for (const auto& [name, weight] : dropped.weights) {
    others.push_back(name);
  }
  return fmt::format(
      "in the fit's rows {} {}, so drop_redundant removed it. Here that does not hold, and the "
      "prediction goes by the others alone",
      dropped.reason == Redundancy::Default ? "exactly one was on of this and" : "it followed from",
      quote_all(others, 5));
}

std::string count_rows(std::size_t count) {
  return count > 1 ? fmt::format(" ({} such rows)", count) : "";
}

}  // namespace

std::vector<std::string> find_broken_dependencies(const ModelData& training, const ModelData& rows,
                                                  const Table& table) {
  std::vector<std::string> lines;
  std::map<std::string, BlockRows> blocks;
  for (const DroppedColumn& dropped : training.dropped) {
    const BlockRows& block =
        blocks.try_emplace(dropped.block, training, dropped.block, rows, table).first->second;
    if (const std::vector<std::size_t> broken = block.rows_that_break(dropped); !broken.empty()) {
      lines.push_back(fmt::format("warning: {}: {}{}", table.place(broken[0], dropped.column),
                                  describe_dependency(dropped), count_rows(broken.size())));
    }
  }
  return lines;
}

std::optional<std::string> find_far_value(const ColumnData& training, const ColumnData& given,
                                          const Table& table) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  for (std::size_t row = 0; row < training.values.size(); ++row) {
    least = std::min(least, training.values[row]);
    most = std::max(most, training.values[row]);
  }
  const double margin = (most - least) / 2 + rounding_in_a_file * std::abs(most);
  std::size_t count = 0;
  std::size_t first = 0;
  for (std::size_t row = given.values.size(); row-- > 0;) {
    if (given.values[row] < least - margin || given.values[row] > most + margin) {
      ++count;
      first = row;
    }
  }
  if (count == 0) {
    return std::nullopt;
  }
  return fmt::format(
      "warning: {}: {:g} is far outside the range of the fit's rows, {:g} to {:g}, so the "
      "prediction is an extrapolation{}",
      table.place(first, given.column), given.values[first], least, most, count_rows(count));
}

}  // namespace cenote
