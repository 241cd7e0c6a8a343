#include "analysis/effects/option_change.h"

#include <algorithm>

#include "workflow/binding/exclusive_pairs.h"

namespace cenote {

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
        for (const std::string& other : members) {
          change.siblings[other] = 0;
        }
        change.siblings.erase(member);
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

void add_exclusive_siblings(const ModelData& data, const std::vector<const ColumnData*>& columns,
                            std::vector<OptionChange>& changes) {
  for (const auto& [i, j] : never_on_together(data, columns)) {
    changes[i].siblings.emplace(changes[j].column, changes[j].least);
    changes[j].siblings.emplace(changes[i].column, changes[i].least);
  }
  for (OptionChange& change : changes) {
    if (change.baseline.empty()) {
      for (const auto& [sibling, off] : change.siblings) {
        change.baseline += (change.baseline.empty() ? "no " : " or ") + sibling;
      }
    }
  }
}

}  // namespace cenote
