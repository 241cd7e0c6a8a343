#include "workflow/binding/order.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <regex>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote {
namespace {

using Order = ast::Statement::Order;

/// For each level, a number that gives its place, and the text that the number stands for.
struct Ranking {
  Indices ranks;
  std::vector<std::string> keys;
};

Ranking ranking_by_column(const Symbol& factor, const Levels& levels, const Table& table) {
  const std::string& column = factor.statement.order_column.text;
  if (!table.has(column)) {
    throw UserError(fmt::format("{} has no column {}, by which {} is ordered\n{}",
                                printable(table.origin()), quote(column), factor.name(),
                                table.describe_columns({column})));
  }
  const Levels keys = table.levels(column);
  Ranking ranking{Indices(levels.labels.size(), -1),
                  std::vector<std::string>(levels.labels.size())};
  Indices level_of_key(keys.labels.size(), -1);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::int32_t level = levels.of_row[row];
    const std::int32_t key = keys.of_row[row];
    if (ranking.ranks[level] >= 0 && ranking.ranks[level] != key) {
      throw UserError(
          fmt::format("{}: the order needs one value for each {}, but {} has {} here and {} before",
                      table.place(row, column), factor.name(), quote(levels.labels[level]),
                      quote(keys.labels[key]), quote(ranking.keys[level])));
    }
    if (level_of_key[key] >= 0 && level_of_key[key] != level) {
      throw UserError(
          fmt::format("{}: {} and {} both have {}, so their order is not known; use a finer "
                      "column, or sort the rows and write: factor {} ordered by row",
                      table.place(row, column), quote(levels.labels[level_of_key[key]]),
                      quote(levels.labels[level]), quote(keys.labels[key]), factor.name()));
    }
    level_of_key[key] = level;
    ranking.ranks[level] = key;
    ranking.keys[level] = keys.labels[key];
  }
  return ranking;
}

Ranking ranking_of(const Symbol& factor, const Levels& levels, const Table& table) {
  if (factor.statement.order == Order::ByColumn) {
    return ranking_by_column(factor, levels, table);
  }
  Ranking ranking{Indices(levels.labels.size())};
  if (factor.statement.order == Order::ByRow) {
    for (std::size_t row = levels.of_row.size(); row-- > 0;) {
      ranking.ranks[levels.of_row[row]] = static_cast<std::int32_t>(row);
    }
  } else if (factor.statement.order == Order::AsListed) {
    const std::vector<std::string> listed = factor.labels();
    for (std::size_t level = 0; level < levels.labels.size(); ++level) {
      ranking.ranks[level] = static_cast<std::int32_t>(
          std::ranges::find(listed, levels.labels[level]) - listed.begin());
      ranking.keys.push_back(std::to_string(ranking.ranks[level]));
    }
  } else {
    std::iota(ranking.ranks.begin(), ranking.ranks.end(), 0);
    ranking.keys = levels.labels;
  }
  return ranking;
}

/// As "run10" comes before "run2": where they first differ, it has the longer run of digits.
bool is_early_only_as_text(const std::string& first, const std::string& second) {
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  const auto end_of_digits = [&](const std::string& text) {
    return std::min(text.find_first_not_of("0123456789", same), text.size());
  };
  return end_of_digits(first) > end_of_digits(second) && end_of_digits(second) > same;
}

bool misleads_as_text(const std::string& key) {
  static const std::regex date_without_year_first(
      R"(^(\d\d?[/-]\d\d?[/-]\d\d|\d\d?\.\d\d?\.\d{4})|\b(Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May|June?|July?|Aug(ust)?|Sep(tember)?|Oct(ober)?|Nov(ember)?|Dec(ember)?)\b)");
  constexpr std::size_t longest_date = 40;
  return std::regex_search(key.substr(0, longest_date), date_without_year_first);
}

/// As 1.10 is beside 1.9: a number would have no such zero, unless all had as many decimals.
bool is_version(const std::string& key, const std::vector<std::string>& keys) {
  const auto decimals = [](const std::string& text) {
    return text.size() - std::min(text.size(), text.rfind('.') + 1);
  };
  return key.find('.') != std::string::npos && key.ends_with('0') && decimals(key) > 1 &&
         std::ranges::any_of(std::array{keys.front(), keys.back()}, [&](const std::string& other) {
           return decimals(other) < decimals(key);
         });
}

/// Why the order may not be the one that was meant; empty if nothing suggests that.
std::string doubt_about(const std::vector<std::string>& keys) {
  if (std::ranges::all_of(keys,
                          [](const std::string& key) { return parse_number(key).has_value(); })) {
    const auto version =
        std::ranges::find_if(keys, [&](const std::string& key) { return is_version(key, keys); });
    return version == keys.end()
               ? ""
               : fmt::format("its cells are ordered as numbers, though {} looks like a version",
                             quote(*version));
  }
  if (keys.size() > 1 && misleads_as_text(keys[0])) {
    return fmt::format("dates such as {} are ordered as text, and so not by their year first",
                       quote(keys[0]));
  }
  const auto early = std::ranges::adjacent_find(keys, is_early_only_as_text);
  return early == keys.end() ? ""
                             : fmt::format("its cells are ordered as text, so {} comes before {}",
                                           quote(early[0]), quote(early[1]));
}

}  // namespace

OrderedLevels in_order(const Symbol& factor, const Levels& levels, const Table& table,
                       const std::string& column) {
  const Ranking ranking = ranking_of(factor, levels, table);
  Indices sorted(levels.labels.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](std::int32_t level) { return ranking.ranks[level]; });
  OrderedLevels result{{{}, levels.of_row}};
  Indices place_of(sorted.size());
  for (const std::int32_t level : sorted) {
    place_of[level] = static_cast<std::int32_t>(result.levels.labels.size());
    result.levels.labels.push_back(levels.labels[level]);
    if (!ranking.keys.empty()) {
      result.keys.push_back(ranking.keys[level]);
    }
  }
  for (std::int32_t& level : result.levels.of_row) {
    level = place_of[level];
  }
  if (const std::string doubt = doubt_about(result.keys); !doubt.empty()) {
    const std::string by = order_column_of(factor);
    result.warnings.push_back(fmt::format(
        "warning: {}, column {}: {}. If that is wrong, sort the rows and write 'ordered by row'.",
        printable(table.origin()), quote(by.empty() ? column : by), doubt));
  }
  return result;
}

bool is_later_key(const std::string& key, const std::string& than) {
  const std::optional<double> number = parse_number(key);
  const std::optional<double> other = parse_number(than);
  return other ? number && *number > *other : key > than;
}

void require_one_value_a_cell(const Symbol& symbol, const ModelData& data, const Table& table) {
  const ColumnData& column = data.columns.at(symbol.name())[0];
  const std::vector<std::string> factors = symbol.written_dimensions();
  const std::size_t leading = data.rows - table.rows();
  std::map<Indices, std::size_t> first_row;
  Indices cell(factors.size());
  for (std::size_t row = 0; row < data.rows; ++row) {
    std::ranges::transform(factors, cell.begin(), [&](const std::string& factor) {
      return data.factors.at(factor).levels.of_row[row];
    });
    const std::size_t first = first_row.try_emplace(cell, row).first->second;
    if (column.values[row] != column.values[first] &&
        !(std::isnan(column.values[row]) && std::isnan(column.values[first]))) {
      throw UserError(fmt::format(
          "{}: the model needs one value for each {}, but there is {} here and {} {}\nIf rows "
          "repeat a measurement, leave out the subscripts of '{}', or add a factor that tells them "
          "apart.",
          table.place(row - leading, column.column), join(factors, " and "), column.values[row],
          column.values[first],
          first < leading ? "in the fit" : "at " + table.place(first - leading), symbol.name()));
    }
  }
}

}  // namespace cenote
