#include "workflow/binding/exclusive_pairs.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <boost/dynamic_bitset.hpp>
#include <fmt/format.h>

#include "math/special.h"
#include "support/text.h"
#include "workflow/binding/derived_blocks.h"

namespace cenote {
namespace {

using RowsOn = boost::dynamic_bitset<>;
/// Some of a block's columns, by their numbers.
using ColumnGroup = std::vector<std::size_t>;

/// Columns may have missed each other by accident if chance does that more often than this.
constexpr double unlikely_by_chance = 0.01;

RowsOn rows_on(const ColumnData& training, const ColumnData& given) {
  const double least = std::ranges::min(training.values.to_vector());
  RowsOn on(given.values.size());
  for (std::size_t row = 0; row < on.size(); ++row) {
    on[row] = given.values[row] > least;
  }
  return on;
}

double log_subsets(std::size_t all, std::size_t chosen) {
  return math::log_gamma(all + 1.0) - math::log_gamma(chosen + 1.0) -
         math::log_gamma(all - chosen + 1.0);
}

/// That as many rows as `second` has, taken at random, would miss `first` as those do.
double log_chance_to_miss(const RowsOn& first, const RowsOn& second) {
  return log_subsets(first.size() - first.count(), second.count()) -
         log_subsets(first.size(), second.count());
}

/// A column and each later one that is never on with those before it; or nothing, if chance can
/// explain that. It finds an option's indicators where each is too rare for two of them to tell.
ColumnGroup group_apart_from(std::size_t first, const std::vector<RowsOn>& on) {
  ColumnGroup group;
  RowsOn taken(on[first].size());
  double log_chance = 0;
  for (std::size_t j = first; j < on.size(); ++j) {
    if (on[j].any() && !on[j].intersects(taken)) {
      log_chance += log_chance_to_miss(taken, on[j]);
      taken |= on[j];
      group.push_back(j);
    }
  }
  // Any group of this size might have been the one.
  log_chance += log_subsets(on.size(), group.size());
  return log_chance < std::log(unlikely_by_chance) ? group : ColumnGroup();
}

/// Such options were tried one at a time beside a default, which says nothing of what they can do.
bool is_one_at_a_time(const std::vector<RowsOn>& on) {
  RowsOn taken(on[0].size());
  for (const RowsOn& rows : on) {
    if (rows.intersects(taken)) {
      return false;
    }
    taken |= rows;
  }
  return !taken.all();
}

template <typename Names>
ColumnGroup group_named(const std::vector<const ColumnData*>& columns, const Names& names) {
  ColumnGroup group;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (std::ranges::count(names, columns[j]->column) > 0) {
      group.push_back(j);
    }
  }
  return group;
}

/// Groups in which each column is an alternative to the others.
std::vector<ColumnGroup> find_alternatives(const ModelData& data,
                                           const std::vector<const ColumnData*>& columns,
                                           const std::vector<RowsOn>& on) {
  std::vector<ColumnGroup> groups;
  groups.reserve(data.text_columns.size() + data.dropped.size() + on.size());
  for (const auto& [column, labels] : data.text_columns) {
    groups.push_back(group_named(columns, data.indicators_of(column)));
  }
  for (const DroppedColumn& dropped : data.dropped) {
    if (dropped.reason == Redundancy::Default) {
      groups.push_back(group_named(columns, std::views::keys(dropped.weights)));
    }
  }
  if (!is_one_at_a_time(on)) {
    for (std::size_t first = 0; first < on.size(); ++first) {
      groups.push_back(group_apart_from(first, on));
    }
  }
  return groups;
}

/// Those within a term that the model has in quotes, as in `gamma["a:b"]` or `parities(x, "a:b")`.
ColumnPairs named_pairs(const Model& model, const DerivedBlock& derived,
                        const std::vector<ColumnData>& columns) {
  ColumnPairs named;
  const std::vector<std::string> labels = derived.labels();
  for (std::size_t k = 0; k < labels.size(); ++k) {
    if (model.source.find('"' + labels[k] + '"') == std::string::npos) {
      continue;
    }
    for (const std::size_t i : derived.terms()[k]) {
      for (const std::size_t j : derived.terms()[k]) {
        named.emplace(columns[i].column, columns[j].column);
      }
    }
  }
  return named;
}

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> never_on_together(
    const ModelData& data, const std::vector<const ColumnData*>& columns) {
  if (columns.size() < 2) {
    return {};
  }
  std::vector<RowsOn> on(columns.size());
  std::ranges::transform(columns, on.begin(),
                         [](const ColumnData* it) { return rows_on(*it, *it); });
  const std::vector<ColumnGroup> groups = find_alternatives(data, columns, on);
  const auto are_exclusive = [&](std::size_t i, std::size_t j) {
    const auto has_both = [&](const ColumnGroup& group) {
      return std::ranges::binary_search(group, i) && std::ranges::binary_search(group, j);
    };
    return !on[i].intersects(on[j]) &&
           (std::ranges::any_of(groups, has_both) ||
            log_chance_to_miss(on[i], on[j]) < std::log(unlikely_by_chance));
  };

  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if (are_exclusive(i, j)) {
        pairs.emplace_back(i, j);
      }
    }
  }
  return pairs;
}

ColumnPairs learn_exclusive_pairs(const Model& model, const ModelData& data, const Symbol& block) {
  if (block.is_parities() && block.statement.value.operands[1].number < 2) {
    return {};  // its terms are single columns, or are named
  }
  const std::vector<ColumnData>& columns = data.columns.at(block.source());
  if (columns.size() < 2) {
    return {};
  }
  std::vector<const ColumnData*> each(columns.size());
  std::ranges::transform(columns, each.begin(), [](const ColumnData& it) { return &it; });
  const ColumnPairs named = named_pairs(model, DerivedBlock(block, data), columns);
  ColumnPairs exclusive;
  for (const auto& [i, j] : never_on_together(data, each)) {
    if (const std::pair pair(columns[i].column, columns[j].column); !named.contains(pair)) {
      exclusive.insert(pair);
    }
  }
  return exclusive;
}

std::vector<std::string> describe_exclusive_pairs(const ModelData& data) {
  std::vector<std::string> lines;
  for (const auto& [block, pairs] : data.exclusive_pairs) {
    std::vector<std::string> labels;
    labels.reserve(pairs.size());
    for (const auto& [first, second] : pairs) {
      labels.push_back(fmt::format("{}:{}", first, second));
    }
    lines.push_back(fmt::format("{} has no term for what is never on together: {}", block,
                                quote_all(labels, 5)));
  }
  return lines;
}

std::vector<std::string> find_broken_exclusions(const Symbol& block, const ModelData& training,
                                                const ModelData& rows, const Table& table) {
  const auto exclusive = training.exclusive_pairs.find(block.name());
  if (exclusive == training.exclusive_pairs.end()) {
    return {};
  }
  const std::vector<ColumnData>& seen = training.columns.at(block.source());
  std::map<std::string, RowsOn> on;
  for (std::size_t j = 0; j < seen.size(); ++j) {
    on[seen[j].column] = rows_on(seen[j], rows.columns.at(block.source())[j]);
  }
  std::vector<std::string> lines;
  for (const auto& [first, second] : exclusive->second) {
    if (on.contains(first) && on.contains(second) && on[first].intersects(on[second])) {
      const RowsOn both = on[first] & on[second];
      lines.push_back(fmt::format(
          "warning: {}: in the fit's rows this and {} were never on together, so what they do "
          "together is unknown and taken as nothing{}",
          table.place(both.find_first(), second), quote(first),
          both.count() > 1 ? fmt::format(" ({} such rows)", both.count()) : ""));
    }
  }
  return lines;
}

}  // namespace cenote
