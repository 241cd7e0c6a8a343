#include "cenote/analysis/effects/option_change.h"

#include <algorithm>
#include <cmath>

#include <boost/dynamic_bitset.hpp>

#include "cenote/support/text.h"

namespace cenote {
namespace {

/// Independent options that should be on together in this many rows hardly ever are in none.
constexpr double telling_overlap = 7;

void add_sibling(OptionChange& change, const std::string& other) {
  if (other != change.column && std::ranges::count(change.siblings, other) == 0) {
    change.siblings.push_back(other);
  }
}

/// Empty unless the column is binary.
boost::dynamic_bitset<> rows_that_are_on(const Numbers& values) {
  boost::dynamic_bitset<> on(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] != 0 && values[row] != 1) {
      return {};
    }
    on[row] = values[row] == 1;
  }
  return on;
}

}  // namespace

std::vector<OptionChange> changes_of(const ModelData& data,
                                     const std::vector<const ColumnData*>& columns) {
  std::vector<OptionChange> changes;
  std::map<std::string, std::size_t> position;
  for (const ColumnData* column : columns) {
    const auto [least, greatest] = std::ranges::minmax(column->values.to_vector());
    position[column->column] = changes.size();
    changes.push_back({column->column, least, greatest});
  }
  const auto add_group = [&](const std::vector<std::string>& members, const std::string& baseline) {
    for (const std::string& member : members) {
      if (const auto found = position.find(member); found != position.end()) {
        OptionChange& change = changes[found->second];
        std::ranges::remove_copy(members, std::back_inserter(change.siblings), member);
        change.baseline = change.baseline.empty() ? baseline : change.baseline;
      }
    }
  };
  for (const auto& [column, labels] : data.text_columns) {
    add_group(data.indicators_of(column), column + "=" + labels[0]);
  }
  for (const DroppedColumn& dropped : data.dropped) {
    if (dropped.reason != Redundancy::Default) {
      continue;
    }
    std::vector<std::string> members;
    members.reserve(dropped.weights.size());
    for (const auto& [name, weight] : dropped.weights) {
      members.push_back(name);
    }
    add_group(members, dropped.column);
  }
  return changes;
}

void add_exclusive_siblings(const std::vector<const ColumnData*>& columns,
                            std::vector<OptionChange>& changes) {
  std::vector<boost::dynamic_bitset<>> on;
  std::vector<double> counts;
  for (const ColumnData* column : columns) {
    on.push_back(rows_that_are_on(column->values));
    counts.push_back(static_cast<double>(on.back().count()));
  }
  // Among many pairs, more are apart by chance.
  const double least_overlap = telling_overlap + std::log(static_cast<double>(columns.size()));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      if (counts[i] * counts[j] > least_overlap * on[i].size() && !on[i].intersects(on[j])) {
        add_sibling(changes[i], changes[j].column);
      }
    }
    if (changes[i].baseline.empty() && !changes[i].siblings.empty()) {
      changes[i].baseline = "no " + join(changes[i].siblings, " or ");
    }
  }
}

}  // namespace cenote
