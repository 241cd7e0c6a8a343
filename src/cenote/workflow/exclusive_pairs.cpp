#include "cenote/workflow/exclusive_pairs.h"

#include <algorithm>

#include <boost/dynamic_bitset.hpp>
#include <fmt/format.h>

#include "cenote/support/text.h"
#include "cenote/workflow/derived_blocks.h"

namespace cenote {
namespace {

using RowsOn = boost::dynamic_bitset<>;

/// Two columns may have missed each other by accident if chance does that more often than this.
constexpr double unlikely_by_chance = 0.01;

RowsOn rows_on(const ColumnData& training, const ColumnData& given) {
  const double least = std::ranges::min(training.values.to_vector());
  RowsOn on(given.values.size());
  for (std::size_t row = 0; row < on.size(); ++row) {
    on[row] = given.values[row] > least;
  }
  return on;
}

/// Whether as many rows, taken at random for each, would nearly always have one in common.
bool are_apart_beyond_chance(const RowsOn& first, const RowsOn& second) {
  const auto rows = static_cast<double>(first.size());
  const auto taken = static_cast<double>(first.count());
  double chance = 1;
  for (std::size_t i = second.count(); i-- > 0 && chance >= unlikely_by_chance;) {
    chance *= 1 - taken / (rows - static_cast<double>(i));
  }
  return chance < unlikely_by_chance;
}

bool are_alternatives(const ModelData& data, const std::string& first, const std::string& second) {
  return data.source_of(first) == data.source_of(second) ||
         std::ranges::any_of(data.dropped, [&](const DroppedColumn& dropped) {
           return dropped.reason == Redundancy::Default && dropped.weights.contains(first) &&
                  dropped.weights.contains(second);
         });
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

ColumnPairs learn_exclusive_pairs(const Model& model, const ModelData& data, const Symbol& block) {
  if (block.is_parities() && block.statement.value.operands[1].number < 2) {
    return {};  // its terms are single columns, or are named
  }
  const std::vector<ColumnData>& columns = data.columns.at(block.source());
  const ColumnPairs named = named_pairs(model, DerivedBlock(block, data), columns);
  std::vector<RowsOn> on;
  ColumnPairs exclusive;
  for (const ColumnData& column : columns) {
    on.push_back(rows_on(column, column));
    for (std::size_t i = 0; i + 1 < on.size(); ++i) {
      const std::pair pair(columns[i].column, column.column);
      if (!on[i].intersects(on.back()) && !named.contains(pair) &&
          (are_apart_beyond_chance(on[i], on.back()) ||
           are_alternatives(data, pair.first, pair.second))) {
        exclusive.insert(pair);
      }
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
